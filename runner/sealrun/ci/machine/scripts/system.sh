# Makes /opt, /usr/local and the loader's settings writable. The image's links lead to $SYSTEM, and from there to copies
# in the workspace, which count towards the disk limit and reach later checks. The image itself stays read-only.
PATH=/usr/bin:/bin image=/usr/lib/sealrun
mkdir -p "$COPIES/opt"
set --
for entry in "$image"/*; do
    [ "$entry" = "$image/opt" ] || set -- "$@" "$entry"
done
cp -dR --update=none --preserve=timestamps "$@" "$COPIES"
# Toolchains are too large to copy. An earlier check may have had an image with fewer.
set --
for entry in "$image"/opt/*; do
    [ -e "$COPIES/opt/${entry##*/}" ] || [ -L "$COPIES/opt/${entry##*/}" ] || set -- "$@" "$entry"
done
[ $# = 0 ] || ln -s "$@" "$COPIES/opt"
ln -sfn "$COPIES"/* "$SYSTEM"
