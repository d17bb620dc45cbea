# Leaves only downloads in the cache, so that a run which inherits it gives the verdict of a fresh clone.
# With SEALRUN_WARM, Go's build cache stays. With SEALRUN_REBUILD, nothing stays that was built from a download.

discard() {
    rm -rf "$@" 2> /dev/null || { chmod -R u+rwX "$@" && rm -rf "$@"; }
}

# keep FOLDER PATTERN...: removes from a folder of the cache all but the real folders and files of these names.
keep() {
    folder=$CACHE/$1
    shift
    [ -d "$folder" ] || return 0
    [ -r "$folder" ] && [ -w "$folder" ] || chmod u+rwx "$folder"
    for entry in "$folder"/* "$folder"/.[!.]* "$folder"/..?*; do
        [ -e "$entry" ] || [ -L "$entry" ] || continue
        for pattern; do
            # shellcheck disable=SC2254
            case ${entry##*/} in $pattern) [ -L "$entry" ] || continue 2 ;; esac
        done
        discard "$entry"
    done
}

# discard_found itself|holder FOLDER TEST...: removes what `find` finds there, or the folder that holds it.
discard_found() {
    which=$1 folder=$CACHE/$2
    shift 2
    [ -d "$folder" ] || return 0
    { find "$folder" "$@" -prune -print 2> /dev/null || true; } | while IFS= read -r found; do
        [ "$which" = itself ] || found=${found%/*}
        discard "$found"
    done
}

[ ! -L "$CACHE" ] || rm "$CACHE"
# Bun's is left out: it is linked into node_modules, where a patch or a script edits it, and Bun does not check it again.
keep . npm pnpm pnpm-store pnpm-home yarn yarn-berry pip uv pypoetry pdm pipenv go-mod cargo bundler pre-commit \
    sealrun-tools "${SEALRUN_WARM:+go-build}"
keep npm _cacache
keep pnpm 'metadata*' 'v[0-9]*'
keep pnpm-home store
keep yarn 'v[0-9]*'
keep pip http http-v2 wheels
keep pipenv http http-v2
keep pdm http
keep uv 'archive-v*' 'wheels-v*' 'sdists-v*' 'simple-v*' 'git-v*' CACHEDIR.TAG .gitignore
keep pypoetry artifacts cache
# A step may have patched unpacked sources, so only their archives stay.
keep go-mod cache
keep cargo registry git
keep cargo/registry cache index
keep cargo/git db

# These came from the checkout, and their tools tell a change only by a name, a version or a time.
for each in "$CACHE"/uv/sdists-v*; do
    keep "uv/${each##*/}" pypi index url git
    discard_found holder "uv/${each##*/}" -maxdepth 5 -name revision.rev
done
for each in "$CACHE"/uv/wheels-v*; do
    discard_found itself "uv/${each##*/}" -name '*.rev'
done
discard_found holder uv -maxdepth 3 -path '*/archive-v*/pyvenv.cfg'
discard_found holder pip/wheels -name origin.json -exec grep -q '"file:' {} ';'
discard_found itself yarn -maxdepth 2 -name .tmp
# A registry that the job itself starts serves new code under an old version.
for each in pnpm yarn-berry cargo; do
    discard_found itself $each -maxdepth 4 '(' -name 'localhost*' -o -name '127.0.0.1*' ')'
done
# pre-commit never updates an environment, though its hook may come from the checkout, or not pin what it installs.
if [ -d "$CACHE/pre-commit" ] && {
    grep -sh '^[[:space:]]*url = ' "$CACHE"/pre-commit/*/.git/config | grep -qv 'url = https://' ||
        grep -qs "${CACHE%/home/*}/repo" "$CACHE/pre-commit/db.db" ||
        [ -n "$(find "$CACHE/pre-commit" -maxdepth 1 -name README -mtime +0)" ]
}; then
    discard "$CACHE/pre-commit"
fi

if [ -n "${SEALRUN_REBUILD:-}" ]; then
    discard "$CACHE"/pip/wheels "$CACHE"/uv/sdists-v* "$CACHE"/bundler/extensions "$CACHE"/pre-commit
    discard_found holder pypoetry/artifacts -name '*.tar.gz'
fi
