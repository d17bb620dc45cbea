# go-exec [THE PROJECT'S OWN -exec] BINARY ARGUMENTS: runs one package's tests, and keeps the events that they print.
sr_binary= sr_mode=quiet
for sr_word; do
    case ${sr_binary:+after} in
    '') case $sr_word in *.test) sr_binary=$sr_word ;; esac ;;
    *)
        case ${sr_word#-} in
        test.v=test2json) sr_mode=framed ;;
        test.v | test.v=true | -test.v | -test.v=true) sr_mode=verbose ;;
        test.v=false) sr_mode=quiet ;;
        test.list=?* | test.fuzz=?*) sr_binary= && break ;;
        esac ;;
    esac
done
# `-exec true` only checks that the tests link.
case ${1##*/} in true | echo) sr_binary= ;; esac
[ -n "$sr_binary" ] && sr_reports_wanted && sr_enter || exec "$@"
case ${GOFLAGS:-} in *"-exec=$0") GOFLAGS=${GOFLAGS%"-exec=$0"} && GOFLAGS=${GOFLAGS% } ;; esac

if [ $sr_mode = quiet ]; then
    for sr_word; do
        shift
        [ "$sr_word" = -test.v=false ] || set -- "$@" "$sr_word"
        [ "$sr_word" != "$sr_binary" ] || set -- "$@" -test.v=true
    done
fi
sr_new_report go
{
    echo "package $sr_mode $(pwd -P)"
    LC_ALL=C grep -aoE '(^|[;[:space:]])func[[:space:]]+(Test|Example|Fuzz)[^[:space:](]*' /dev/null ./*_test.go
    echo events
} > "$sr_report" 2> /dev/null

if [ $sr_mode = quiet ] && command -v awk > /dev/null; then
    tee "$sr_work/log" < "$sr_work/out" | LC_ALL=C awk -f "$sr_hooks/go-quiet.awk" &
else
    tee "$sr_work/log" < "$sr_work/out" &
fi
sr_reader=$!
# The shell's own remark on a killed child is not part of the output.
{ (exec "$@" > "$sr_work/out" 2>&1); } 2> /dev/null
sr_status=$?
sr_drain $sr_reader 500
{
    LC_ALL=C grep -aE '=== RUN |--- (PASS|FAIL|SKIP): |^.?(PASS|FAIL)$' "$sr_work/log"
    echo "exit $sr_status"
} >> "$sr_report"
sr_exit
