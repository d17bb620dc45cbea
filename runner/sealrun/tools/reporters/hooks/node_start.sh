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

# Whether the project may replace or drop NODE_OPTIONS, or start Node so that it cannot load the preload. Only then is
# `node` wrapped, since a script may copy `$(which node)` or look for files beside it.
sealrun_needs_wrapper() {
    [ ! -x "$sealrun_hooks/node-bin/node" ] || return 0
    git grep -qIE 'NODE_OPTIONS|node-options|nodeOptions|"turbo"|env -i|--(experimental-)?(permission|policy)|--build-snapshot' \
        -- ':/*package.json' ':/*.yml' ':/*.yaml' ':/*.sh' ':/*akefile' ':/*ustfile' ':/*.npmrc' ':/*.env*' ':/*project.json' \
        ':/*.toml' ':/scripts/*' ':/script/*' ':/bin/*' 2>/dev/null || [ $? -ne 1 ]
}

case "${NODE_OPTIONS:-}" in
    *node_preload.cjs*) ;;
    *)
        # Coverage tools and compilers leave out what is in a folder of this name.
        if mkdir -p "$sealrun_hooks/node_modules" && cp "$sealrun_hooks"/node_*.cjs "$sealrun_hooks/node_modules"; then
            export NODE_OPTIONS="${NODE_OPTIONS:+$NODE_OPTIONS }--require $sealrun_hooks/node_modules/node_preload.cjs"
            if command -v node && sealrun_needs_wrapper; then sealrun_wrap node; fi
        fi
        if command -v bun; then sealrun_wrap bun; fi
        ;;
esac
unset -f sealrun_wrap sealrun_needs_wrapper
unset sealrun_hooks
