# shellcheck shell=bash disable=SC2154
# A cache travels with the artifacts, as cache-PATHS-KEY.tgz with its key in cache-PATHS-KEY.key. Both parts are hashes.
short_hash() { printf %s "$1" | sha256sum | cut -c1-12; }

# save_cache PATHS KEY. Unlike an artifact, a cache keeps links, permissions and times.
save_cache() {
    local name line pattern match other IFS=
    local -A chosen=()
    name=cache-$(short_hash "$1")-$(short_hash "$2")
    for other in "$artifacts_in"/*/"$name.tgz" "$artifacts_out/$name.tgz"; do
        [ ! -f "$other" ] || { echo "The cache $2 exists already"; return; }
    done
    shopt -s globstar dotglob nullglob
    while read -r line; do
        [[ -n $line && $line != \#* ]] || continue
        pattern=$(absolute "${line#!}")
        for match in $pattern; do
            [[ -e $match || -L $match ]] || continue
            match=$(realpath -ms -- "$match")
            if [[ $line == !* ]]; then chosen[$match]=; else chosen[$match]=$match; fi
        done
    done <<< "$1"
    mkdir -p "$artifacts_out" "$own"
    for match in "${chosen[@]}"; do
        [ -z "$match" ] || printf '%s\0' "$match"
    done | LC_ALL=C sort -z > "$own/cached"
    [ -s "$own/cached" ] || { echo "No cache is saved, since none of its paths exists"; return; }
    # Status 1 only says that a file changed meanwhile.
    tar -cPf "$artifacts_out/$name.tgz" -I 'gzip -1' --null -T "$own/cached" || [ $? = 1 ]
    write "$artifacts_out/$name.key" "$2"
    echo "Saved the cache $2"
}

# Sets $found to the cache with this key, or else to the latest whose key starts with it.
find_cache() {
    local file key
    found=
    for file in "$artifacts_in"/*/"cache-$1"-*.key; do
        [ -f "${file%.key}.tgz" ] || continue
        key=$(cat "$file")
        [[ $key != "$2"* ]] || found=${file%.key}
        [[ $key != "$2" ]] || break
    done
}

# restore_cache PATHS IF-MISSING LOOKUP-ONLY KEY...
restore_cache() {
    local paths if_missing=$2 lookup_only=$3 key
    paths=$(short_hash "$1")
    shift 3
    for key in "$@"; do
        find_cache "$paths" "$key"
        [ -n "$found" ] || continue
        [[ $lookup_only == true ]] || tar -xzpPf "$found.tgz"
        key=$(cat "$found.key")
        output cache-matched-key "$key"
        if [[ $key == "$1" ]]; then output cache-hit true; else output cache-hit false; fi
        echo "Found the cache $key"
        return
    done
    [[ $if_missing != fail ]] || fail "no cache has the key $1, and \`fail-on-cache-miss\` is set"
    [[ $if_missing != lacking ]] || lacking "the cache $1 of an earlier run"
    echo "No cache has the key $1"
}
