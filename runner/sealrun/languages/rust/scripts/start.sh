mkdir -p .cache/cargo/registry .cache/cargo/git .cargo/bin
link "$CACHE/cargo/registry" .cargo/registry
link "$CACHE/cargo/git" .cargo/git
[ -e .cargo/env ] || : > .cargo/env
