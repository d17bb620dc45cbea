[ -n "$OWN_IMAGE" ] || exit 0
if has python; then
    known=$(known_series python)
    writable_python python &
    python=$!
    # uv is told that its Pythons are downloaded from this archive, whose programs run the image's or ask for them.
    mkdir -p "$MACHINE/pythons" "$MACHINE/uv/python/bin"
    cd "$MACHINE/uv"
    set --
    for series in $known; do
        set -- "$@" "python/lib/python$series" "python/lib/python${series}t" "python/lib/pypy$series"
    done
    mkdir -p "$@"
    for series in $known; do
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
    awk -v known="$known" -v arch="$(uname -m)" -v url="file://$PWD/python.tar.gz" -f downloads.awk > downloads.json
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
