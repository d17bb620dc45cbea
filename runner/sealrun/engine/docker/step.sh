# Runs one step inside its container, as the check's user, under the toolbox's busybox.
#   step.sh PART DIRECTORY COMMAND LOWER_COUNT TRACKED_FOLDERS MODE EXPLAIN WARM_UP MOST_MEMORY STATUS OPEN_FILES
#   step.sh disk
# PART is `run`, or `prepare` or `finish` for what comes before and after the commands of a sandbox that stays open.
# `finish` also follows a watched `run`, which cannot see the layers, and is then given that one's STATUS.
# Standard input has a line with the mark and a length, that much of a set-up script, forbidden text, one a line,
# an empty line, and what `receive_files` reads.
# Standard output is the step's log and its outbox, closed by a mark. Standard error carries facts for the controller.
. /.sealrun/toolbox/common.sh
lower=/.sealrun/layers
upper=/.sealrun/upper
warm=/.sealrun/warm

fact() { printf '\0%s=%s\0' "$1" "$2" >&2; }

# The size of what the step wrote, and whether it hides any: in unreadable folders or deleted, open files.
measure() {
    size=$("$bb" du -sk $upper 2>/dev/null) || fact hidden 1
    fact used "${size%%[!0-9]*}"
    fact free "$("$bb" stat -f -c '%a %S' $upper)"
}

# Sets `before` to the path as the step first saw it.
find_before() {
    n=0
    while [ $n -lt "$lowers" ]; do
        before=$lower/$n/repo/$1
        if [ -e "$before" ] || [ -L "$before" ]; then return; fi
        # A copied layer holds everything, so what it lacks was deleted.
        [ "$mode" = overlay ] || return
        n=$((n + 1))
    done
}

same() {
    if [ -L "$1" ] || [ -L "$2" ]; then
        [ -L "$1" ] && [ -L "$2" ] && [ "$("$bb" readlink "$1")" = "$("$bb" readlink "$2")" ]
    elif [ -f "$1" ] && [ -f "$2" ]; then
        if [ -x "$1" ]; then [ -x "$2" ]; else [ ! -x "$2" ]; fi && "$bb" cmp -s "$1" "$2"
    else
        [ ! -f "$1" ] && [ ! -f "$2" ]
    fi
}

# Reports tracked files that differ. It enters only folders that the step wrote to, or that are gone.
compare() {
    for entry in "$tracked/repo/$1"* "$tracked/repo/$1".[!.]* "$tracked/repo/$1"..?*; do
        [ -e "$entry" ] || [ -L "$entry" ] || continue
        name=${entry#"$tracked/repo/"}
        # A stacked snapshot marks a removed file in its top part.
        [ "$name" != .git ] && [ ! -c "${parts%% *}/repo/$name" ] || continue
        if [ -e "$work/repo/$name" ] && [ ! -e "$upper/repo/$name" ] && [ ! -L "$upper/repo/$name" ]; then
            continue
        elif [ -d "$entry" ] && [ ! -L "$entry" ]; then
            find_before "$name"
            [ ! -d "$before" ] || compare "$name/"
        else
            find_before "$name"
            same "$before" "$work/repo/$name" || { changed=1; fact changed "$name"; }
        fi
    done
}

copy_layers() {
    n=$lowers
    while [ "$mode" = copy ] && [ $n -gt 0 ]; do
        n=$((n - 1))
        "$bb" cp -af $lower/$n/repo $lower/$n/home $work/ || return
    done
    [ ! -d /.sealrun/downloads/home/.cache ] || "$bb" cp -af /.sealrun/downloads/home/.cache $work/home/
}

warm_up() {
    [ -z "$warm_up" ] || (cd $work && exec /bin/sh -c "$warm_up" warm-up $warm)
}

# The peak, less the files that the kernel now caches for it.
note_memory() {
    for file in $cgroup/memory.peak $cgroup/memory/memory.max_usage_in_bytes; do
        [ -r "$file" ] && read -r peak < "$file" || continue
        while read -r name value; do
            [ "$name" != file ] && [ "$name" != cache ] || fact memory $((peak - value))
        done < "${file%/*}/memory.stat"
    done
}

read -r mark length
if [ "$1" = disk ]; then
    ! "$bb" ls -l /proc/[0-9]*/fd/ 2>/dev/null | "$bb" grep -q " $work/.*(deleted)" || fact hidden 1
    measure
    exit
fi
part=$1 status=${10} directory=$2 command=$3 lowers=$4 parts=$5 mode=$6 explain=$7 warm_up=$8 most_memory=$9
limit_open_files "${11}"
set_up= forbidden= changed=
[ "$length" = 0 ] || set_up=$(receive "$length")
while IFS= read -r line && [ -n "$line" ]; do
    forbidden="$forbidden$line
"
done
exec 3<&0 < /dev/null
outbox=

if [ "$part" != finish ]; then
    problem=$({ copy_layers && set_up_system && warm_up && cd "$work/repo/$directory"; } 2>&1 3<&-) ||
        { fact unprepared "$problem"; exit 125; }
    receive_files <&3
    [ -z "$problem" ] || { fact unprepared "$problem"; exit 125; }
    cd "$work/repo/$directory"
    fact free "$("$bb" stat -f -c '%a %S' $upper)"
fi
exec 3<&-
if [ "$part" = prepare ]; then
    printf %s "$mark"
    fact finished 1
    exit
elif [ "$part" = run ]; then
    choose_shell
    (exec "$bb" setsid $shell -c "$command" 2>&1)
    status=$?
fi
kill -9 -1 2>/dev/null

if [ "$part" = run ]; then
    count_limits
    if [ "$kills" != 0 ]; then
        if met_memory_limit "$most_memory"; then fact limit memory; else fact limit starved; fi
    fi
    [ "$refusals" = 0 ] || fact limit processes
    [ ! -f $system/wants ] || fact wants "$("$bb" head -c 65536 $system/wants)"
    if [ -n "$outbox" ]; then
        (exec "$bb" setsid /bin/sh -c "$collect" > /dev/null 2>&1)
        kill -9 -1 2>/dev/null
    fi
fi
for tracked in $parts; do
    [ ! -e $upper/repo ] || compare ""
done
note_memory
if [ -n "$explain" ] && [ "$status$changed" != 0 ]; then
    choose_shell
    (cd "$work/repo/$directory" && exec "$bb" setsid $shell -c "$explain" 2>&1)
    kill -9 -1 2>/dev/null
fi
send_outbox
printf %s "$mark"
if [ -n "$forbidden" ]; then
    printf %s "$forbidden" > /tmp/.forbidden || exit 125
    # The step must not choose the libraries of the program that searches what it wrote.
    [ ! -w $system ] || "$bb" rm -rf $system/ld.so.cache || fact leak ld.so.cache
    # GNU grep, where the image has it, is far quicker and reads past NUL bytes.
    if /bin/grep --version >/dev/null 2>&1; then grep="/bin/grep -a -D skip"; else grep="$bb grep"; fi
    {
        LC_ALL=C $grep -rlF -f /tmp/.forbidden $upper
        "$bb" find $upper | "$bb" grep -F -f /tmp/.forbidden
        # What cannot be read cannot be cleared.
        "$bb" find $upper -mindepth 1 '(' -type f ! -perm -400 -o -type d ! -perm -500 ')'
    } 2>/dev/null | while IFS= read -r file; do fact leak "${file#"$upper/"}"; done
fi
measure
fact finished 1
exit $status
