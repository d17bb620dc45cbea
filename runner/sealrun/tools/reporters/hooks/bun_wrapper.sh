# Stands for `bun`, and has `bun test` write JUnit XML beside its usual output. Bun has no variable for that.
rest="$PATH:" kept= real=
while [ -n "$rest" ]; do
    folder=${rest%%:*} rest=${rest#*:}
    [ "$folder" != "$hooks/bun-bin" ] || continue
    kept="$kept:$folder"
    if [ -z "$real" ] && [ -f "$folder/bun" ] && [ -x "$folder/bun" ] && [ ! "$folder/bun" -ef "$0" ]; then
        real=$folder/bun
    fi
done
[ -n "$real" ] || { echo "bun: command not found" >&2; exit 127; }
[ "${1:-}" = test ] || exec "$real" "$@"

PATH=${kept#:}
# A runner that a test starts is not reported.
reports=${hooks%/*}/.test-reports pid=$$
while [ "${pid:-0}" -gt 0 ] && read -r stat 2>/dev/null <"/proc/$pid/stat"; do
    [ ! -e "$reports/running/$pid" ] || exec "$real" "$@"
    stat=${stat##*) } stat=${stat#* } pid=${stat%% *}
done

# Bun writes one such file at most, and the project's own comes first.
case " $* " in *" --reporter"* | *" --help "* | *" -h "* | *" --watch "* | *" --cwd"*) exec "$real" "$@" ;; esac
if grep -qs junit bunfig.toml || ! "$real" test --help 2>&1 | grep -q reporter-outfile; then exec "$real" "$@"; fi

report=$(mktemp "$reports/bun.XXXXXX") || exec "$real" "$@"
xml=$hooks/${report##*/}.xml
# The XML's paths start at this folder.
pwd -P >"$report"
mkdir -p "$reports/running" && : >"$reports/running/$$"
shift
"$real" test --reporter=junit "--reporter-outfile=$xml" "$@"
status=$?
rm -f "$reports/running/$$"
if [ -f "$xml" ]; then
    # It shows a test that is expected to fail as a pass.
    sed -n 's/.*<testcase .* file="\([^"]*\)".*/\1/p' "$xml" | sort -u | tr '\n' '\0' |
        xargs -0 grep -HnF -e .failing -- /dev/null 2>/dev/null | cut -d: -f1,2 >>"$report"
    cat "$xml" >>"$report"
    rm -f "$xml"
else
    # It may have found nothing to run, which these allow.
    case " $* " in *" --pass-with-no-tests "* | *" --changed"*) rm -f "$report" ;; esac
fi
exit $status
