if [ -n "${SEALRUN_REBUILD:-}" ]; then
    discard "$CACHE"/bundler/extensions
fi
