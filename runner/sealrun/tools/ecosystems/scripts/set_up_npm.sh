# node-gyp downloads Node's headers unless its own cache has that version, so the installed ones are linked there.
for prefix in /opt/node /opt/node-* "$(node=$(command -v node) && echo "${node%/bin/node}")"; do
    [ -f "$prefix/include/node/node_version.h" ] || continue
    version=$(sed -nE 's/^#define NODE_(MAJOR|MINOR|PATCH)_VERSION ([0-9]+).*/\2/p' "$prefix/include/node/node_version.h" |
        tr '\n' .)
    headers=$HOME/.cache/node-gyp/${version%.}
    [ ! -d "$headers" ] || continue
    mkdir -p "$headers/deps/uv"
    ln -s "$prefix/include" "$headers/include"
    # A Node with shared libraries has the headers of libuv and OpenSSL beside its own.
    ln -s "$prefix/include" "$headers/deps/uv/include"
    # The version of this layout. node-gyp accepts a later one than its own.
    echo 99 > "$headers/installVersion"
done

# pnpm would reuse what a dependency's install script made, though the script may have read the checkout.
mkdir -p "$HOME/.config/pnpm"
[ -e "$HOME/.config/pnpm/rc" ] || echo side-effects-cache=false > "$HOME/.config/pnpm/rc"
[ -e "$HOME/.config/pnpm/config.yaml" ] || echo 'sideEffectsCache: false' > "$HOME/.config/pnpm/config.yaml"
