# Runs one command of a sandbox that stays open, as the check's user. commands.py is the other end.
# Standard input:  a line with the mark and a length, that much shell text, a tar stream, and then orders, one a line.
# Standard output: the log, and then records. Each is the mark, NAME=VALUE, a NUL byte and, for a file, its content.
. /.sealrun/toolbox/common.sh

# The step's processes carry its tag as their limit on file locks, which Linux ignores and every child inherits.
# So a daemon that left the step's session is found too. This forks nothing, since no process may be left to fork.
# gVisor has no such limit. There, the step's processes are those that were not there `earlier`.
kill_step() {
    killed=' ' found=1
    read -r own _ < /proc/self/stat
    while [ -n "$found" ]; do
        found=
        for process in /proc/[0-9]*; do
            process=${process#/proc/}
            case $killed in *" $process "*) continue ;; esac
            if [ -n "$earlier" ]; then
                case " $earlier $pump $orders $own " in *[\ /]"$process "*) continue ;; esac
                kill -9 "$process"; killed="$killed$process " found=1
                continue
            fi
            while read -r _ first second value _; do
                [ "$first $second" = "file locks" ] || continue
                [ "$value" != "$tag" ] || { kill -9 -"$process" "$process"; killed="$killed$process " found=1; }
                break
            done < "/proc/$process/limits"
        done
    done 2>/dev/null
}

# `stop` comes at the time limit, and `seen` once the whole log has arrived. Silence means that the controller is gone.
obey() {
    while read -r order || { kill_step; false; }; do
        [ "$order" = stop ] || break
        kill_step
    done
    kill -9 "$pump"
}

# Sets `limit` if the step met one. A suite may survive a killed child or a refused fork on purpose.
find_limit() {
    limit=
    count_limits
    if [ "$1" != 0 ] && [ "$kills" != "$earlier_kills" ]; then
        if met_memory_limit "$most_memory"; then limit=memory; else limit=starved; fi
    elif [ "$1" != 0 ] && [ "$refusals" != "$earlier_refusals" ]; then
        limit=processes
    else
        value_of "" "pids.current pids/pids.current"
        [ "$value" -le "$most_processes" ] || limit=processes
    fi
}

read -r mark length
count_limits
earlier_kills=$kills earlier_refusals=$refusals most_processes=0
# The shell ends when it cannot fork.
trap 'count_limits; [ "$refusals" = "$earlier_refusals" ] || record limit processes' EXIT
eval "$(receive "$length")"
limit_open_files "$most_open_files"
problem=$(unpack "$take" "$outbox")
earlier= orders= tagged="ulimit -S -x $tag"
(ulimit -S -x "$tag" && [ -e /proc/self/limits ]) 2>/dev/null || { set -- /proc/[0-9]*; earlier=$* tagged=:; }
# The step writes to a pipe of its own, so that what it leaves running holds none of the engine's streams.
pipe=/tmp/.sealrun-$tag-$$
[ -n "$problem" ] || problem=$("$bb" mkfifo $pipe 2>&1)
[ -z "$problem" ] || { record unprepared "$problem"; exit 125; }
exec 3<&0 4<> $pipe 5< $pipe 4> $pipe < /dev/null
"$bb" rm $pipe
"$bb" cat <&5 3<&- 4>&- &
pump=$!
(exec <&3 > /dev/null 2>&1 3<&- 4>&- 5<&- && obey) &
orders=$!
exec 3<&-

choose_shell
(
    cd "$directory" 2>/dev/null || { printf 'sealrun: there is no folder %s\n' "$directory"; exit 1; }
    $tagged
    with_variables "$bb" setsid $shell -c "$command"
) >&4 2>&4 4>&- 5<&-
status=$?
find_limit $status
[ -z "$limit" ] || kill_step
[ -z "$outbox" ] || [ -n "$limit" ] || (
    cd "$directory" && $tagged && with_variables "$bb" setsid /bin/sh -c "$collect"
) > /dev/null 2>&1 4>&- 5<&-
record logged 1 >&4
exec 4>&-
wait $pump && wait $orders || kill -9 $orders 2>/dev/null
# With no reader, a background process would die at its next line of output.
"$bb" cat <&5 > /dev/null 2>&1 &

[ -z "$limit" ] || record limit "$limit"
[ $status = 0 ] || record free "$("$bb" stat -f -c '%a %S' $work)"
[ -z "$take" ] || send_files "$take" "$most" "$most_files" || exit 125
send_outbox
trap - EXIT
record finished 1
exit $status
