# The end of cargo.sh for nextest, which writes JUnit XML if its settings ask. The project's own come before a tool's.
sr_enter || exec "$sr_real" "$@"
case $sr_manifest in */*) sr_folder=$(cd "${sr_manifest%/*}" 2> /dev/null && pwd -P) ;; *) sr_folder=$(pwd -P) ;; esac
sr_root=${sr_folder:-.}
while [ -n "$sr_folder" ]; do
    ! grep -qs '^ *\[workspace' "$sr_folder/Cargo.toml" || { sr_root=$sr_folder && break; }
    sr_folder=${sr_folder%/*}
done

# The output of a test that passed shows whether it came to its end.
sr_junit="path = '$sr_work/junit.xml'
store-success-output = true"
printf '[profile.default.junit]\n%s\n' "$sr_junit" > "$sr_work/nextest.toml"
# Older releases do not hand this down to other profiles. Naming one that does not exist would create it.
if [ "${sr_profile:-default}" != default ] && grep -qsF "[profile.$sr_profile]" "$sr_root/.config/nextest.toml" &&
    ! grep -qs junit "$sr_root/.config/nextest.toml"; then
    printf '[profile.%s.junit]\n%s\n' "$sr_profile" "$sr_junit" >> "$sr_work/nextest.toml"
fi
for sr_word; do
    shift
    set -- "$@" "$sr_word"
    if [ "$sr_word" = "$sr_nextest" ] && [ -n "$sr_nextest" ]; then
        set -- "$@" --tool-config-file "sealrun:$sr_work/nextest.toml"
        sr_nextest=
    fi
done
"$sr_real" "$@"
sr_status=$?

sr_file=$sr_work/junit.xml
[ -f "$sr_file" ] || sr_file=$(
    find "$sr_root" -name '*.xml' -type f -newer "$sr_work/nextest.toml" \
        -exec grep -l '^<testsuites name=.* uuid=' {} + 2> /dev/null | head -n 1
)
if [ -f "$sr_file" ]; then
    sr_new_report cargo
    { echo "nextest $sr_root" && LC_ALL=C grep -aE '[<>]|running 1 test|test result: ' "$sr_file"; } > "$sr_report"
fi
sr_exit
