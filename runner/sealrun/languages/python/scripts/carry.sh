# Takes over the bytecode of dependencies that the last run compiled, since uv installs none. $1 has what that run wrote
# on this same set-up. A source that is among those files did not come from the set-up, and its bytecode stays behind.
(cd "$1" && find repo home -path '*/site-packages/*' ! -type d -print0 2> /dev/null || true) | gawk '
    BEGIN { RS = ORS = "\0" }
    { written[$0] }
    END {
        for (path in written) {
            source = gensub(/__pycache__\/([^\/.]+)\.[^\/]+\.pyc$/, "\\1.py", 1, path)
            if (source != path && !(source in written)) print path
        }
    }' | tar -C "$1" --null --no-recursion -T - -cf - | tar --skip-old-files -xf -
