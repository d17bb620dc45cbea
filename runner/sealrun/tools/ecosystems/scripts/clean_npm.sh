keep npm _cacache
keep pnpm 'metadata*' 'v[0-9]*'
keep pnpm-home store
keep yarn 'v[0-9]*'
# This came from the checkout, and Yarn tells a change only by a name and a version.
discard_found itself yarn -maxdepth 2 -name .tmp
discard_local_registries pnpm
discard_local_registries yarn-berry
