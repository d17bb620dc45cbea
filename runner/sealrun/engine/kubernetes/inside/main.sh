# The main process of a step's container, under the toolbox's busybox. The step cannot signal it, and dies with it.
# It ends the container at a limit, with a status that names the limit, or when the keeper has lost its controller.
# `main.sh disk` only prints the KiB that the step has written.
bb=/.sealrun/toolbox/busybox
notes=/.sealrun/notes
end=/.sealrun/signals/end
TIMEOUT=71 DISK=72 PROCESSES=73

check_processes() {
    for file in /sys/fs/cgroup/pids.current /sys/fs/cgroup/pids/pids.current; do
        [ -r $file ] && read -r count < $file && [ "$count" -gt "$most_processes" ] && exit $PROCESSES
    done
}

# Sets `used`, in KiB. What a step hides in deleted files or closed folders shows while it holds them open.
measure() {
    sizes=$("$bb" du -sk /sealrun /dev/termination-log 2>&1)
    used=$(echo "$sizes" | "$bb" awk '/^[0-9]+\t/ {size += $1} END {print size + 0}')
    case $sizes in *"Permission denied"*) hidden= ;; *) hidden='.*\(deleted\)$' ;; esac
    open=$("$bb" ls -l /proc/[0-9]*/fd/* 2>/dev/null | "$bb" grep -E " -> /sealrun/$hidden" |
        "$bb" grep -oE '/proc/[0-9]+/fd/[0-9]+' | "$bb" xargs -r "$bb" stat -Lc '%i %b' 2>/dev/null |
        "$bb" awk '{size[$1] = $2} END {for (each in size) all += size[each]; printf "%d", all / 2}')
    used=$((${used:-0} + ${open:-0} - unpacked))
}

if [ "$1" = disk ]; then
    . $notes/step
    measure
    echo $used
    exit
fi
trap 'exit 143' TERM
until [ -e $notes/step ]; do
    [ ! -e $end ] || exit 0
    "$bb" sleep 0.2
done
. $notes/step
trap check_processes EXIT  # the shell ends when it cannot fork
read -r now _ < /proc/uptime
deadline=$((${now%.*} + most_seconds)) next=0 used=0
until [ -e $end ]; do
    check_processes
    read -r now _ < /proc/uptime
    now=${now%.*}
    [ "$now" -lt $deadline ] || exit $TIMEOUT
    # As late as a disk that writes 2 GiB a second allows, since measuring costs processor time.
    pause=$(((most_disk - used) / 2097152))
    [ $pause -le 15 ] || pause=15
    if [ $next = 0 ]; then
        next=$((now + pause + 1))
    elif [ "$now" -ge $next ]; then
        measure
        [ $used -le "$most_disk" ] || exit $DISK
        next=0
    fi
    "$bb" sleep 0.25
done
exit 0
