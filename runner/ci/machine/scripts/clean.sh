# Leaves only downloads in the cache, so that a run which inherits it gives the verdict of a fresh clone.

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

[ ! -L "$CACHE" ] || rm "$CACHE"
# Go's build cache stays only where the job takes it over as a compiler's cache, which makes it forget test results.
keep . npm pnpm pnpm-store yarn yarn-berry bun pip uv pypoetry go-mod cargo bundler pre-commit sealrun-tools \
    "$(has go && [ -n "${SEALRUN_WARM:-}" ] && echo go-build)"
keep npm _cacache
keep pnpm 'metadata*' 'v[0-9]*'
keep yarn 'v[0-9]*'
keep pip http http-v2 wheels
keep uv 'archive-v*' 'wheels-v*' 'sdists-v*' 'simple-v*' 'git-v*' CACHEDIR.TAG .gitignore
keep pypoetry artifacts cache
keep cargo registry git
keep cargo/registry cache index
keep cargo/git db
# These were built from the checkout, and their tools tell a change only by a manifest's time or version.
for each in "$CACHE"/uv/sdists-v*; do
    keep "uv/${each##*/}" pypi index url git
done
for each in "$CACHE"/uv/archive-v*/*/pyvenv.cfg; do
    [ ! -e "$each" ] || discard "${each%/*}"
done
for each in "$CACHE"/yarn/v*/.tmp; do
    [ ! -e "$each" ] || discard "$each"
done
