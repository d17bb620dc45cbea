mkdir -p .cache/npm .cache/pnpm-store .cache/yarn-berry .cache/bun .local/share/pnpm .yarn/berry .bun/install \
    "$MACHINE/npm/bin" "$MACHINE/npm/lib"
link "$CACHE/npm" .npm
link "$CACHE/pnpm-store" .local/share/pnpm/store
link "$CACHE/yarn-berry" .yarn/berry/cache
link "$CACHE/bun" .bun/install/cache
[ -e .npmrc ] || echo "prefix=$MACHINE/npm" > .npmrc
if has node; then
    link /opt/node/bin "$MACHINE/node"
fi
