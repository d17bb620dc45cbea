mkdir -p .config/go go/bin
[ -e .config/go/env ] || echo "GOMODCACHE=$CACHE/go-mod" > .config/go/env
if has go && [ -d /opt/go/compiled ] && [ ! -e .cache/go-build/linked ]; then
    mkdir -p .cache/go-build
    # Outputs are named by their content and never rewritten, so links will do. Go may rewrite the index.
    # This only saves time, so a failure is ignored.
    { cd /opt/go/compiled && find . -name '*-a' -exec cp --update=none --parents -t "$CACHE/go-build" {} + &&
        cp --update=none -rs /opt/go/compiled/??/ "$CACHE/go-build" && : > "$CACHE/go-build/linked"; } || true
fi
