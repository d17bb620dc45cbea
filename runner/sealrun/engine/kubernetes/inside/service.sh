# Runs in a service's container, under the toolbox's busybox.
#   service.sh idle                     the container's main process
#   service.sh start FOLDER COMMAND...
#   service.sh wait PORTS COMMAND...    ends once the ports listen and the command passes
bb=/.sealrun/toolbox/busybox
part=$1 first=$2
exec 2>&1 < /dev/null

listening() {
    for port in $first; do
        "$bb" grep -qs ":$(printf %04X "$port") [0:]* 0A" /proc/net/tcp /proc/net/tcp6 && continue
        echo "nothing listens on port $port"
        return 1
    done
}

case $part in
idle)
    trap 'exit 143' TERM
    until [ -e /.sealrun/signals/end ]; do "$bb" sleep 0.5; done
    ;;
start) shift 2 && cd "$first" && exec "$@" ;;
wait)
    shift 2
    until said=$(listening && "$bb" timeout 10 "$@" 2>&1); do
        printf '\0%.500s' "$said"
        "$bb" sleep 0.2
    done
    ;;
esac
