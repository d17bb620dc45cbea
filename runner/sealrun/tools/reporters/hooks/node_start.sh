# Sourced before a step, with the hooks' folder in `sealrun_hooks`. Makes every Node process load the preload.

# Puts node_wrapper.sh or bun_wrapper.sh on PATH. Unlike dash, bash hands on variables with names such as `a-b`.
sealrun_wrap() {
    set -- "$1" "$sealrun_hooks/$1-bin"
    if [ ! -x "$2/$1" ]; then
        mkdir -p "$2" && {
            if [ -x /bin/bash ]; then echo '#!/bin/bash -p'; else echo '#!/bin/sh'; fi
            echo "hooks='$sealrun_hooks'"
            cat "$sealrun_hooks/$1_wrapper.sh"
        } >"$2/$1.$$" && chmod +x "$2/$1.$$" && mv "$2/$1.$$" "$2/$1" || return 0
    fi
    case ":$PATH:" in *":$2:"*) ;; *) export PATH="$2:$PATH" ;; esac
}

case "${NODE_OPTIONS:-}" in
    *node_preload.cjs*) ;;
    *)
        # Coverage tools and compilers leave out what is in a folder of this name.
        if mkdir -p "$sealrun_hooks/node_modules" && cp "$sealrun_hooks"/node_*.cjs "$sealrun_hooks/node_modules"; then
            export NODE_OPTIONS="${NODE_OPTIONS:+$NODE_OPTIONS }--require $sealrun_hooks/node_modules/node_preload.cjs"
            # Only where that is needed, since a script may copy `$(which node)` or look for files beside it.
            if command -v node && [ -e "$sealrun_hooks/node.wrapped" ]; then sealrun_wrap node; fi
        fi
        if command -v bun; then sealrun_wrap bun; fi
        ;;
esac
unset -f sealrun_wrap
unset sealrun_hooks
