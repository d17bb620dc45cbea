# Stands in for `cargo`, and for `rustup run TOOLCHAIN cargo`. It has cargo start test binaries through cargo-runner.sh
# and rustdoc through cargo-rustdoc.sh. Neither setting is part of a fingerprint, so nothing is compiled again.
sr_find "${0##*/}"
sr_skip=0 sr_toolchain=
if [ "${0##*/}" = rustup ]; then
    [ "${1:-} ${3:-}" = "run cargo" ] || exec "$sr_real" "$@"
    sr_skip=3 sr_toolchain=+$2
fi

sr_command= sr_before= sr_nextest= sr_odd= sr_manifest=./Cargo.toml
sr_target=${CARGO_BUILD_TARGET:-} sr_profile=${NEXTEST_PROFILE:-}
for sr_word; do
    [ $sr_skip = 0 ] || { sr_skip=$((sr_skip - 1)) && continue; }
    case $sr_word in --) break ;; --*=*) sr_before=${sr_word%%=*} sr_word=${sr_word#*=} ;; esac
    case $sr_before in
    --target) sr_target=$sr_word ;;
    --profile | -P) sr_profile=$sr_word ;;
    --manifest-path) sr_manifest=$sr_word ;;
    --config) case $sr_word in *runner* | *rustdoc[\ =]* | build.target[\ =]*) sr_odd=1 ;; *=*) ;; *) sr_odd=1 ;; esac ;;
    --color | -Z | -C) ;;
    *)
        case $sr_command,$sr_word in
        ,+*) sr_toolchain=$sr_word ;;
        ,[!-]*) sr_command=$sr_word ;;
        esac
        case $sr_command,$sr_before,$sr_word in
        nextest,nextest,run | nextest,nextest,r | hack,nextest,run | llvm-cov,*,nextest) sr_nextest=$sr_word ;;
        # Miri has a runner of its own.
        hack,*,miri | all-features,*,miri | minimal-versions,*,miri) sr_odd=1 ;;
        esac ;;
    esac
    sr_before=$sr_word
done
case $sr_command in
test | t | hack | llvm-cov | all-features | test-all-features | minimal-versions) ;;
*) [ -n "$sr_nextest" ] ;;
esac && sr_reports_wanted || exec "$sr_real" "$@"
sr_note_run cargo
[ -z "$sr_nextest" ] || . "$sr_hooks/cargo-nextest.sh"

# sr_in_settings COMMAND...: runs it on cargo's settings files, nearest first.
sr_in_settings() {
    sr_folder=$PWD/
    while [ -n "$sr_folder" ]; do
        sr_folder=${sr_folder%/*}
        for sr_file in "$sr_folder/.cargo/config" "$sr_folder/.cargo/config.toml"; do
            [ ! -f "$sr_file" ] || set -- "$@" "$sr_file"
        done
    done
    for sr_file in "${CARGO_HOME:-$HOME/.cargo}/config" "${CARGO_HOME:-$HOME/.cargo}/config.toml"; do
        [ ! -f "$sr_file" ] || set -- "$@" "$sr_file"
    done
    "$@" /dev/null
}

[ -n "$sr_target" ] || sr_target=$(sr_in_settings sed -n "/^ *target *= *[\"']/{s/^[^\"']*.//;s/[\"'].*//p;q;}")
if [ -z "$sr_target" ]; then
    sr_target=$(uname -m)-unknown-linux-gnu
    [ ! -f /etc/alpine-release ] || sr_target=${sr_target%gnu}musl
fi
# Where the project's own set-up cannot be kept exactly, the tests run as they are, and none is reported.
case $sr_target in *[!a-z0-9_-]* | *android*) sr_odd=1 ;; *-linux-*) ;; *) sr_odd=1 ;; esac
! sr_in_settings grep -qE '^ *((build\.)?rustdoc|include|build\.target) *=' || sr_odd=1
[ -z "$sr_odd" ] || exec "$sr_real" "$@"

sr_variable=CARGO_TARGET_$(echo "$sr_target" | tr a-z- A-Z_)_RUNNER
eval "sr_own=\${$sr_variable:-}"
export SEALRUN_CARGO_TARGET="$sr_target" SEALRUN_CARGO_VARIABLE="$sr_variable" SEALRUN_CARGO_RUNNER="$sr_own"
if [ -z "$sr_own" ] && sr_in_settings grep -q 'runner.\{0,1\} *='; then
    sr_true=$(rustc $sr_toolchain --print cfg --target "$sr_target" 2> /dev/null) &&
        sr_own=$(sr_in_settings env CFG="$sr_true" awk -v target="$sr_target" -f "$sr_hooks/cargo-own-runner.awk") ||
        exec "$sr_real" "$@"
fi
# Cargo finds a runner's relative path from its own folder, and then starts it in the package's.
case ${sr_own%% *} in /*) ;; */*) sr_own=$PWD/$sr_own ;; esac
export "$sr_variable=$sr_hooks/bin/cargo-runner${sr_own:+ $sr_own}"
export SEALRUN_RUSTDOC="${RUSTDOC:-}" RUSTDOC="$sr_hooks/bin/cargo-rustdoc"
exec "$sr_real" "$@"
