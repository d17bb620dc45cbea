# Stands in for `go`, and has `go test` start each test binary through go-exec.sh. That also turns off Go's cache of
# test results, and no other. GOFLAGS would not do: steps overwrite it, and Makefiles hand it to `go build`.
sr_find go
sr_exec=$sr_hooks/bin/go-exec sr_at=1
case ${1:-} in -C | --C) sr_at=3 ;; -C=* | --C=*) sr_at=2 ;; esac
eval "sr_command=\${$sr_at:-}"
case "$sr_command $*" in
test\ * | run\ *gotest* | tool\ *gotest* | run\ *richgo* | tool\ *richgo*) sr_reports_wanted ;;
*) false ;;
esac || exec "$sr_real" "$@"

sr_note_run go
{ read -r sr_system && read -r sr_processor && read -r sr_flags; } << END
$("$sr_real" env GOOS GOARCH GOFLAGS 2> /dev/null)
END
[ "$sr_system" = linux ] || exec "$sr_real" "$@"
sr_own=
case " $sr_flags" in
*[\"\']-exec=* | *[\"\']--exec=*) sr_own=${sr_flags##*-exec=} && sr_own=${sr_own%%[\"\']*} ;;
*\ -exec=* | *\ --exec=*) sr_own=${sr_flags##*-exec=} && sr_own=${sr_own%% *} ;;
*) [ "$sr_processor" = "$("$sr_real" env GOHOSTARCH)" ] || sr_own=$(command -v "go_linux_${sr_processor}_exec") ;;
esac

if [ "$sr_command" != test ]; then
    # Go puts its own folder first on the PATH of a program that it runs, which so never finds this wrapper.
    [ -n "$sr_own" ] || export GOFLAGS="${sr_flags:+$sr_flags }-exec=$sr_exec"
    exec "$sr_real" "$@"
fi

# The last -exec wins, so the command's own get the hook in front as well.
case ${1:-} in -C | --C | -C=* | --C=*) ;; *) case ${2:-} in -C | --C) sr_at=3 ;; -C=* | --C=*) sr_at=2 ;; esac ;; esac
sr_count=0 sr_before= sr_ended=
for sr_word; do
    shift
    case $sr_ended,$sr_before,$sr_word in
    ,-exec,* | ,--exec,*) set -- "$@" "$sr_exec $sr_word" ;;
    ,*)
        case $sr_word in
        -exec=* | --exec=*) set -- "$@" "-exec=$sr_exec ${sr_word#*=}" ;;
        -args | --args | --) sr_ended=1 && set -- "$@" "$sr_word" ;;
        *) set -- "$@" "$sr_word" ;;
        esac ;;
    *) set -- "$@" "$sr_word" ;;
    esac
    sr_before=$sr_word sr_count=$((sr_count + 1))
    [ "$sr_count" != "$sr_at" ] || set -- "$@" "-exec=$sr_exec${sr_own:+ $sr_own}"
done
exec "$sr_real" "$@"
