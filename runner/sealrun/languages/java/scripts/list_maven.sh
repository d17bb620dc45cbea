# With Maven's command as its arguments, prints each module's resolved dependencies as GROUP:NAME:VERSION.
# A quiet Maven would hide the warnings that are looked for below. This flag overrules the project's.
! grep -qsE '(^|\s)(-q|--quiet)(\s|$)' .mvn/maven.config || set -- "$@" -X
# The goal needs only POMs, so nothing is compiled. Later releases of the plugin refuse an older wrapper's Maven.
"$@" -T1 org.apache.maven.plugins:maven-dependency-plugin:3.6.1:tree -DoutputType=text -Dtokens=standard \
    -DoutputFile="$folder/trees" -DappendOutput=true > "$folder/log" 2>&1 && status=0 || status=$?
grep -vE '^\[INFO\] Download(ing|ed) from ' "$folder/log" >&2
[ $status = 0 ] || exit $status
if grep -E 'no dependency information available|Skipping plugin execution' "$folder/log" >&2; then
    echo 'sealrun: Maven left dependencies out, as the lines above say.' >&2
    exit 1
fi
# A tree's root is one of the project's own modules. A classifier may stand before a dependency's version.
awk '
    { sub(/\r$/, "") }
    /^[ |]*[+\\]- \(/ || /^$/ { next }
    /^[ |]*[+\\]- / {
        sub(/^[ |]*[+\\]- /, "")
        count = split($1, part, ":")
        if (count < 5) exit 1
        found[part[1] ":" part[2] ":" part[count - 1]]
        next
    }
    {
        count = split($1, part, ":")
        if (count < 4) exit 1
        own[part[1] ":" part[2] ":" part[count]]
    }
    END {
        for (each in found) if (!(each in own)) print each
        if (!NR) exit 1
    }
' "$folder/trees" || { echo 'sealrun: Maven wrote no dependency tree, or one in another format.' >&2 && exit 1; }
