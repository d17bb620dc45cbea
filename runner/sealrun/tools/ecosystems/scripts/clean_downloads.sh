# Leaves only downloads in the cache, so that a run which inherits it gives the verdict of a fresh clone.
# With SEALRUN_WARM, compilers' caches stay. With SEALRUN_REBUILD, nothing stays that was built from a download.
# Clones of git dependencies never stay: a fetch into one brings only what it lacks, which no replay could use.
# Each ecosystem's own script follows this one.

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

# discard_found itself|parent FOLDER TEST...: removes what `find` finds there, or the folder that holds it.
discard_found() {
    which=$1 folder=$CACHE/$2
    shift 2
    [ -d "$folder" ] || return 0
    { find "$folder" "$@" -prune -print 2> /dev/null || true; } | while IFS= read -r found; do
        [ "$which" = itself ] || found=${found%/*}
        discard "$found"
    done
}

# A registry that the job itself starts serves new code under an old version.
discard_local_registries() {
    discard_found itself "$1" -maxdepth 4 '(' -name 'localhost*' -o -name '127.0.0.1*' ')'
}

[ ! -L "$CACHE" ] || rm "$CACHE"
keep . pre-commit sealrun-tools @FOLDERS@

# pre-commit never updates an environment, though its hook may come from the checkout, or not pin what it installs.
if [ -d "$CACHE/pre-commit" ] && {
    [ -n "${SEALRUN_REBUILD:-}" ] ||
        grep -sh '^[[:space:]]*url = ' "$CACHE"/pre-commit/*/.git/config | grep -qv 'url = https://' ||
        grep -qs "${CACHE%/home/*}/repo" "$CACHE/pre-commit/db.db" ||
        [ -n "$(find "$CACHE/pre-commit" -maxdepth 1 -name README -mtime +0)" ]
}; then
    discard "$CACHE/pre-commit"
fi
