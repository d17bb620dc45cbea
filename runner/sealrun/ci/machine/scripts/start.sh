# Links and settings files do what variables would, and last under tools that drop variables.
set -e
cd "$JOB_HOME"
[ -d /tmp/.runtime ] || mkdir -m 700 /tmp/.runtime
mkdir -p .toolcache .cache/npm .cache/pnpm-store .cache/yarn-berry .cache/bun .cache/cargo/registry .cache/cargo/git \
    .local/bin .local/share/pnpm .yarn/berry .bun/install .cargo/bin .config/go go/bin "$MACHINE/npm/bin" \
    "$MACHINE/npm/lib"

link() {
    [ -e "$2" ] || [ -L "$2" ] || ln -s "$1" "$2"
}
link "$CACHE/npm" .npm
link "$CACHE/pnpm-store" .local/share/pnpm/store
link "$CACHE/yarn-berry" .yarn/berry/cache
link "$CACHE/bun" .bun/install/cache
link "$CACHE/cargo/registry" .cargo/registry
link "$CACHE/cargo/git" .cargo/git
[ -e .npmrc ] || echo "prefix=$MACHINE/npm" > .npmrc
[ -e .config/go/env ] || echo "GOMODCACHE=$CACHE/go-mod" > .config/go/env
[ -e .cargo/env ] || : > .cargo/env
[ -n "$OWN_IMAGE" ] || exit 0

if has node; then
    link /opt/node/bin "$MACHINE/node"
fi

if has go && [ -d /opt/go/compiled ] && [ ! -e .cache/go-build/linked ]; then
    mkdir -p .cache/go-build
    # Outputs are named by their content and never rewritten, so links will do. Go may rewrite the index.
    (cd /opt/go/compiled && find . -name '*-a' -exec cp --update=none --parents -t "$CACHE/go-build" {} + &&
        cp --update=none -rs /opt/go/compiled/??/ "$CACHE/go-build" && : > "$CACHE/go-build/linked") &
fi

if has python; then
    writable_python python &
    python=$!
    # uv is told that its Pythons are downloaded from this archive, whose programs run the image's or ask for them.
    mkdir -p "$MACHINE/pythons" "$MACHINE/uv/python/bin"
    cd "$MACHINE/uv"
    set --
    for series in $PYTHON_SERIES; do
        set -- "$@" "python/lib/python$series" "python/lib/python${series}t" "python/lib/pypy$series"
    done
    mkdir -p "$@"
    for series in $PYTHON_SERIES; do
        for program in "python$series" "python${series}t" "pypy$series"; do
            printf '#!/bin/sh\nexec %s "$0" "$@"\n' "$MACHINE/uv-python" > "python/bin/$program"
        done
    done
    for library; do
        printf '%s\n' '# system configuration generated and used by the sysconfig module' 'build_time_vars = {}' \
            > "$library/_sysconfigdata__linux.py"
    done
    chmod +x python/bin/*
    tar -czf python.tar.gz python
    awk -v known="$PYTHON_SERIES" -v arch="$(uname -m)" -v url="file://$PWD/python.tar.gz" -f downloads.awk > downloads.json
    for entry in $TOOLCHAINS; do
        case $entry in python-*)
            release_of "${entry%=*}"
            python_names
            link "/opt/${entry%=*}/bin/$program" "$MACHINE/pythons/$program"
        esac
    done
    wait $python
else
    # Debian's own Python has no pip.
    for library in /usr/lib/python3.*; do
        mkdir -p ".local/lib/${library##*/}/site-packages/pip"
        printf 'import os\nos.execv("%s", ["pip"])\n' "$MACHINE/fallback/pip" \
            > ".local/lib/${library##*/}/site-packages/pip/__main__.py"
    done
fi
wait
