# step.sh command|explain|terminal: runs that part of the step which the keeper has written down.
# For `command`, standard input has what `receive_files` reads.
# Standard output is the step's log and its outbox, then a mark, then one line of facts for the controller.
# step.sh next: runs a command of a sandbox that stays open, by way of command.sh.
. /.sealrun/toolbox/common.sh
part=$1 facts=
unset KUBERNETES_PORT KUBERNETES_SERVICE_HOST KUBERNETES_SERVICE_PORT KUBERNETES_SERVICE_PORT_HTTPS \
    KUBERNETES_PORT_443_TCP KUBERNETES_PORT_443_TCP_ADDR KUBERNETES_PORT_443_TCP_PORT KUBERNETES_PORT_443_TCP_PROTO
if [ "$part" = next ]; then
    (. /.sealrun/notes/step && set_up_system) > /dev/null 2>&1 || exit 125
    exec "$bb" sh /.sealrun/toolbox/command.sh
fi
. /.sealrun/notes/step
limit_open_files "$most_open_files"

outbox= problem=
[ "$part" != command ] || receive_files
[ -z "$problem" ] && set_up_system 2>&1 && cd "/sealrun/repo/$directory" || { printf '%sunprepared\n' "$mark"; exit 125; }
[ "$part" != terminal ] || with_variables "$bb" sh -c "$command"
[ "$part" != explain ] || command=$explain
choose_shell
(with_variables "$bb" setsid $shell -c "$command" 2>&1 < /dev/null)
status=$?
value_of "" "pids.current pids/pids.current"
[ "$value" -le "$most_processes" ] || facts=processes
kill -9 -1 2>/dev/null

[ -n "$facts" ] || [ ! -f $system/wants ] || facts=wants
count_limits
[ "$refusals" = 0 ] || [ $status = 0 ] || facts=processes
if [ "$kills" != 0 ] && [ $status != 0 ]; then
    if met_memory_limit "$most_memory"; then facts=memory; else facts=starved; fi
fi
if [ -n "$outbox" ]; then
    (with_variables "$bb" setsid /bin/sh -c "$collect") > /dev/null 2>&1 < /dev/null
    kill -9 -1 2>/dev/null
    send_outbox
fi
printf '%s%s\n' "$mark" "$facts"
exit $status
