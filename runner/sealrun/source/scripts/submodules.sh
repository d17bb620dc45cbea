# submodules out FOLDER | in: empties the submodules of a checkout, as a plain clone has them, or fills them again.
set -e
kept=$ORIGIN/submodules.kept
links() { git ls-files -sz | tr '\0' '\n' | sed -n 's/^160000 [^	]*	//p'; }

if [ -f "$kept/checkout" ] && cd "$(cat "$kept/checkout")" 2> /dev/null; then
    links | while IFS= read -r path; do
        [ ! -d "$kept/files/$path" ] || ! rmdir "./$path" 2> /dev/null || mv "$kept/files/$path" "./$path"
    done
fi
[ "$1" = out ] && [ -f "$2/.gitmodules" ] && command -v git > /dev/null || exit 0
# Only in sealrun's own images does `git submodule update` know to bring them back.
[ -d /opt/sealrun ] || exit 0
cd "$2"
rm -rf "$kept"
mkdir -p "$kept"
pwd -P > "$kept/checkout"
links | while IFS= read -r path; do
    mkdir -p "$kept/files/$path" "./$path"
    mv -T "./$path" "$kept/files/$path"
    mkdir "./$path"
done
