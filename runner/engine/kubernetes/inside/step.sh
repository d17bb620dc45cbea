# step.sh command|explain|terminal: runs that part of the step which the keeper has written down.
# Standard output is the step's log, then a mark, then one line of facts for the controller.
bb=/.sealrun/toolbox/busybox
cgroup=/sys/fs/cgroup
. /.sealrun/notes/step
part=$1 facts=
unset KUBERNETES_PORT KUBERNETES_SERVICE_HOST KUBERNETES_SERVICE_PORT KUBERNETES_SERVICE_PORT_HTTPS \
    KUBERNETES_PORT_443_TCP KUBERNETES_PORT_443_TCP_ADDR KUBERNETES_PORT_443_TCP_PORT KUBERNETES_PORT_443_TCP_PROTO
ulimit -c 0

# Sets `value` to the number in the first file that has one, after this name if there is a name.
value_of() {
    for file in $2; do
        [ -r "$cgroup/$file" ] || continue
        while read -r first value; do
            [ -n "$1" ] || { value=$first; return; }
            [ "$first" != "$1" ] || return
        done < "$cgroup/$file"
    done
    value=0
}

cd "/sealrun/repo/$directory" || { printf '%sunprepared\n' "$mark"; exit 125; }
[ "$part" != terminal ] || with_variables "$bb" sh -c "$command"
[ "$part" != explain ] || command=$explain
# A failing line or a failing part of a pipe fails the step.
if [ -x /bin/bash ]; then
    set -- /bin/bash -eo pipefail
elif /bin/sh -o pipefail -c : 2>/dev/null; then
    set -- /bin/sh -eo pipefail
else
    set -- /bin/sh -e
fi
(with_variables "$bb" setsid "$@" -c "$command" 2>&1 < /dev/null)
status=$?
value_of "" "pids.current pids/pids.current"
[ "$value" -le "$most_processes" ] || facts=processes
kill -9 -1 2>/dev/null

value_of max "pids.events pids/pids.events"
[ "$value" = 0 ] || [ $status = 0 ] || facts=processes
value_of oom_kill "memory.events memory/memory.oom_control"
if [ "$value" != 0 ] && [ $status != 0 ]; then
    # A kill with the container's own limit never met is the node's shortage.
    value_of max memory.events
    met=$value
    value_of "" memory/memory.max_usage_in_bytes
    if [ "$met" != 0 ] || [ "$value" -ge $((most_memory / 10 * 9)) ]; then facts=memory; else facts=starved; fi
fi
printf '%s%s\n' "$mark" "$facts"
exit $status
