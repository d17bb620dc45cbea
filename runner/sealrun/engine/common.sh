# What the launchers of every back end share. They run under the toolbox's busybox.
bb=/.sealrun/toolbox/busybox
cgroup=/sys/fs/cgroup
system=/.sealrun/system
work=/sealrun
# Some versions of runc start an exec with no umask at all.
umask 022
# The stack that GitHub's runner gives. Tests of deep recursion depend on it.
ulimit -S -s 16384 2>/dev/null
ulimit -c 0

# As many as the engine allows, if that is fewer. Kubernetes and rootless Podman cannot set this on the container.
limit_open_files() { ulimit -n "$1" 2>/dev/null || ulimit -S -n "$(ulimit -H -n)"; }

# Reads this many bytes and no further, unlike `head`.
receive() { "$bb" dd bs=65536 iflag=count_bytes,fullblock count="$1" 2>/dev/null; }

record() { printf '%s%s=%s\0' "$mark" "$1" "$2"; }

# Makes this folder of the workspace anew, if one is named.
renew() {
    [ -n "$1" ] || return 0
    "$bb" rm -rf "$work/$1" 2>/dev/null || { "$bb" chmod -R u+rwx "$work/$1" && "$bb" rm -rf "$work/$1"; } &&
        "$bb" mkdir -p "$work/$1"
}

# Makes up to two folders anew, and unpacks the `given` bytes of standard input. It prints only what went wrong.
unpack() {
    receive "$given" | {
        { renew "$1" && renew "$2" && { [ "$given" = 0 ] || "$bb" tar -xmf - -C $work; }; } 2>&1 ||
            echo "a file could not be written"
        "$bb" cat > /dev/null
    }
}

# For a job's one command. It reads a line with a length, that much shell text and a tar stream, and sets `problem`.
receive_files() {
    outbox= problem=
    read -r length && [ "$length" != 0 ] || return 0
    eval "$(receive "$length")"
    problem=$(unpack "$outbox")
}

# send_files FOLDER MOST_BYTES MOST_FILES
send_files() {
    cd -P "$work/$1" && [ "$PWD" = "$work/$1" ] || return 0
    count=0 left=$2
    for name in * .[!.]* ..?*; do
        [ -f "./$name" ] && [ ! -L "./$name" ] || continue
        count=$((count + 1)) size=0
        [ ! -s "./$name" ] || size=$("$bb" stat -c %s "./$name") || continue
        if [ "$size" -gt "$left" ] || [ $count -gt "$3" ]; then
            record over "$name"
            [ $count -le "$3" ] || break
        else
            left=$((left - size))
            record file "$name"
            [ -r "./$name" ] || "$bb" chmod u+r "./$name"
            [ "$size" = 0 ] || "$bb" head -c "$size" "./$name" || return
        fi
    done
}

send_outbox() {
    [ -z "$outbox" ] || (
        mark=${outbox_mark:-$mark}
        record outbox start
        send_files "$outbox" "$outbox_most" "$outbox_most_files" && record outbox end
        cd / && renew "$outbox"
    ) 2>/dev/null
}

set_up_system() {
    [ -z "$set_up" ] || [ -e $system/ready ] || { /bin/sh -ec "$set_up" < /dev/null && : > $system/ready; }
}

# Sets `shell` to the words of one in which a failing line or a failing part of a pipe fails the step.
choose_shell() {
    if [ -x /bin/bash ]; then
        shell='/bin/bash -eo pipefail'
    elif /bin/sh -o pipefail -c : 2>/dev/null; then
        shell='/bin/sh -eo pipefail'
    else
        shell='/bin/sh -e'
    fi
}

# Sets `value` to the number in the first cgroup file that has one, after this name if there is a name.
value_of() {
    for file in $2; do
        [ -r "$cgroup/$file" ] || continue
        while read -r first value; do
            [ -n "$1" ] || { value=$first; return; }
            [ "$first" != "$1" ] || return 0
        done < "$cgroup/$file"
    done
    value=0
}

# Sets `kills` and `refusals`: how often the container has met its memory limit and its process limit.
count_limits() {
    value_of oom_kill "memory.events memory/memory.oom_control"
    kills=$value
    value_of max "pids.events pids/pids.events"
    refusals=$value
}

# Whether the container ever came up to this memory limit. If not, a kill was the machine's shortage.
met_memory_limit() {
    value_of max memory.events
    [ "$value" = 0 ] || return 0
    value_of "" memory/memory.max_usage_in_bytes
    [ "$value" -ge $(($1 / 10 * 9)) ]
}
