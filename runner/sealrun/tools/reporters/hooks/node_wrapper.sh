# Stands for `node`, and puts the preload back into NODE_OPTIONS after a script has set that for itself.
option="--require $hooks/node_modules/node_preload.cjs"
case "${NODE_OPTIONS:-}" in
    *"$option"*) options="${NODE_OPTIONS%%"$option"*}${NODE_OPTIONS#*"$option"}" ;;
    *) options="${NODE_OPTIONS:-}" ;;
esac
case " $options $*" in
    *" --permission"* | *" --experimental-permission"* | *" --experimental-policy"* | *" --build-snapshot"*) ;;
    *) options="${options:+$options }$option" ;;
esac
export NODE_OPTIONS="$options"

# It leaves PATH, so that another wrapper cannot come back to it. The preload puts it there again.
rest="$PATH:" kept= real=
while [ -n "$rest" ]; do
    folder=${rest%%:*} rest=${rest#*:}
    [ "$folder" != "$hooks/node-bin" ] || continue
    kept="$kept:$folder"
    if [ -z "$real" ] && [ -f "$folder/node" ] && [ -x "$folder/node" ] && [ ! "$folder/node" -ef "$0" ]; then
        real=$folder/node
    fi
done
PATH=${kept#:}
[ -n "$real" ] || { echo "node: command not found" >&2; exit 127; }
exec "$real" "$@"
