#!/.sealrun/toolbox/busybox sh
# Stands in for `docker`: it hands its command line to sealrun, and does as it is told. calls.py is the other end.
bb=/.sealrun/toolbox/busybox
folder=/tmp/.sealrun-docker

# With no folder, this is a sandbox that `sealrun shell` or the like made from a job's.
[ -d $folder ] && tries=600 || tries=30
until [ -p $folder/calls ] && call=$($bb mktemp -d $folder/XXXXXXXX); do
    tries=$((tries - 1))
    [ $tries -gt 0 ] || { echo "sealrun: ${0##*/} works only in a CI job" >&2; exit 127; }
    $bb sleep 0.1
done
$bb mkfifo "$call/orders" "$call/answers" "$call/input"
echo "${call##*/}" > $folder/calls
exec 5<&0 3< "$call/orders" 4> "$call/answers"

receive() { $bb dd bs=65536 iflag=count_bytes,fullblock count="$number" <&3 2> /dev/null; }
answer() {
    if "$@" > "$call/answer" 2> /dev/null; then $bb stat -c %s "$call/answer" && $bb cat "$call/answer"; else echo -; fi >&4
}
request() { printf '%s\0' "$PWD" $# "$@" && $bb cat /proc/$$/environ; }

answer request "${0##*/}" "$@"
while read -r order number <&3; do
    case $order in
    1) receive || exit 141 ;;
    2) receive >&2 || exit 141 ;;
    read) answer $bb head -c 262145 "$(receive)" ;;
    input) $bb cat <&5 > "$call/input" 2> /dev/null 3<&- 4>&- & ;;
    exit) exit "$number" ;;
    abort) kill -9 0 ;;
    esac
done
exit 127
