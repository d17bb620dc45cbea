# Stands in for rustdoc, and keeps libtest's log of the documentation's examples.
. "$sr_hooks/libtest.sh"
sr_real=${SEALRUN_RUSTDOC:-${CARGO_BUILD_RUSTDOC:-rustdoc}}
sr_tests= sr_aside= sr_dropped= sr_before= sr_held=
# With a runner, rustdoc would run all examples in one process. So ours goes, and the project's own takes its place.
for sr_word; do
    shift
    case $sr_word in
    --test) sr_tests=1 ;;
    --list | --help | -h | --logfile | --logfile=*) sr_aside=1 ;;
    --test-runtool-arg | --runtool-arg) [ -z "$sr_dropped" ] || sr_word=${sr_word%-arg} sr_dropped= ;;
    esac
    [ "$sr_before" != --target ] || [ "$sr_word" = "$SEALRUN_CARGO_TARGET" ] || sr_aside=1
    if [ "$sr_word" = "$sr_hooks/bin/cargo-runner" ]; then
        sr_dropped=1 sr_held=
    else
        [ -z "$sr_held" ] || set -- "$@" "$sr_before"
        sr_held=1
    fi
    sr_before=$sr_word
done
[ -z "$sr_held" ] || set -- "$@" "$sr_before"
[ -n "$sr_tests" ] && [ -z "$sr_aside" ] && sr_reports_wanted && sr_enter || exec "$sr_real" "$@"
sr_restore

sr_new_report cargo
echo "examples $(pwd -P)" > "$sr_report"
# From the 2024 edition on, libtest runs more than once, and would empty a plain file each time.
mkfifo "$sr_work/log"
cat "$sr_work/log" >> "$sr_report" &
sr_keeper=$!
exec 7> "$sr_work/log"
sr_run 1000000 "$sr_real" "$@" --test-args "--logfile=$sr_work/log"
exec 7>&-
sr_drain $sr_keeper 500
printf '\nexit %s\n' "$sr_status" >> "$sr_report"
sr_exit
