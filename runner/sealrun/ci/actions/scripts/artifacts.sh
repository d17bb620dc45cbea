# shellcheck shell=bash disable=SC2154
# An artifact is ID.tar, with its name in ID.name. The id follows from the name.
id_of() { echo $((16#$(printf %s "$1" | sha256sum | cut -c1-12))); }

# Sets $tars and $names, by id. A later upload replaces an earlier one.
list_artifacts() {
    local folder file id
    declare -gA tars=() names=()
    while read -r folder; do
        for file in "$folder"/*.name; do
            [ -f "$file" ] || continue
            id=${file##*/} && id=${id%.name}
            tars[$id]=$folder/$id.tar names[$id]=$(cat "$file")
        done
    done < <(printf '%s\n' "$artifacts_in"/* | sort -V; echo "$artifacts_out")
}

# The part of a pattern before its first wildcard.
search_path() {
    local literal=${1%%[*?[]*}
    [[ $literal == "$1" ]] || literal=${literal%/*}
    realpath -ms -- "${literal:-/}"
}

# Sets $root, and $chosen to the paths from it. The rules are those of @actions/glob, where a folder stands for all
# that it holds, unless $only_files is set.
find_files() {
    local hidden=$1 line pattern base match file other searched=() IFS=
    shift
    local -A files=()
    shopt -s globstar dotglob nullglob
    for line in "$@"; do
        pattern=$(absolute "${line#!}")
        base=$(search_path "$pattern")
        [[ $line == !* ]] || searched+=("$base")
        for match in $pattern; do
            [[ -f $match || (-e $match && -z ${only_files-}) ]] || continue
            while read -r -d '' file; do
                if [[ $line == !* ]]; then
                    [[ -z ${files[$file]:-} ]] || files[$file]=excluded
                elif [[ $hidden == true || ${file#"${base%/*}"} != */.* ]]; then
                    files[$file]=included
                fi
            done < <(find -L "$(realpath -ms -- "$match")" -type f -print0)
        done
    done
    shopt -u globstar dotglob nullglob
    root=${searched[0]:-}
    for other in "${searched[@]}"; do
        while [[ $other/ != "$root"/* ]]; do root=${root%/*}; done
    done
    [ ! -f "$root" ] || root=${root%/*}
    chosen=()
    for file in "${!files[@]}"; do
        [[ ${files[$file]} == excluded ]] || chosen+=("${file#"$root"/}")
    done
}

# upload NAME IF-NO-FILES-FOUND HIDDEN IF-IT-EXISTS PATTERN... With no name, it takes that of its single file.
upload() {
    local name=$1 if_none=$2 hidden=$3 if_exists=$4 id
    shift 4
    find_files "$hidden" "$@"
    if [ "${#chosen[@]}" = 0 ]; then
        excuse_missing_files
        [[ $if_none != error ]] || fail "no files were found with the path: $*"
        echo "No files were found with the path: $*"
        return
    fi
    [[ -n $name || ${#chosen[@]} == 1 ]] || fail "with \`archive: false\`, only one file can be uploaded"
    name=${name:-${chosen[0]##*/}}
    [[ $name != *[\":\<\>\|*?\\/$'\r\n']* ]] || fail "the artifact's name is not valid: $name"
    [[ ${chosen[*]} != *[\":\<\>\|*?$'\r\n']* ]] || fail "a file's path holds a character that artifacts cannot have"
    id=$(id_of "$name")
    list_artifacts
    [[ -z ${tars[$id]:-} || $if_exists != fail ]] || fail "an artifact named $name already exists in this run"
    mkdir -p "$artifacts_out" "$own"
    rm -f "$own/upload.tar"
    [[ -z ${tars[$id]:-} || $if_exists != append ]] || cat "${tars[$id]}" > "$own/upload.tar"
    # As on GitHub, links are followed and permissions are lost. The same files give the same bytes.
    printf '%s\0' "${chosen[@]}" | LC_ALL=C sort -z | tar -rf "$own/upload.tar" -C "${root:-/}" --dereference \
        --hard-dereference --mode=644 --mtime=@0 --owner=0 --group=0 --numeric-owner --null -T -
    mv "$own/upload.tar" "$artifacts_out/$id.tar"
    write "$artifacts_out/$id.name" "$name"
    echo "Uploaded $name: ${#chosen[@]} file(s)"
    output artifact-id "$id"
    output artifact-digest "$(sha256sum < "$artifacts_out/$id.tar" | cut -c1-64)"
    output artifact-url "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID/artifacts/$id"
}

# upload_pages NAME FOLDER. It fails on a missing folder, and on a link that leads nowhere.
upload_pages() {
    [ -d "$2" ] || excuse_missing_files
    tar -cf "$RUNNER_TEMP/artifact.tar" -C "$2" --dereference --hard-dereference --exclude=.git --exclude=.github . ||
        fail "the site in $2 cannot be packed"
    upload "$1" error true fail "$RUNNER_TEMP/artifact.tar"
    output artifact_id "$(id_of "$1")"
}

# require_files MESSAGE PATTERN...
require_files() {
    find_files true "${@:2}"
    [ "${#chosen[@]}" != 0 ] || { excuse_missing_files; fail "$1"; }
}

# download PATH LAYOUT BY VALUE...
# BY is `name`, `id` or `pattern`. LAYOUT is `merged`, `apart`, or `auto` for apart only if there are several.
download() {
    local path layout=$2 by=$3 id value folder found=()
    path=$(absolute "${1:-.}")
    shift 3
    list_artifacts
    shopt -s extglob
    for id in $(printf '%s\n' "${!names[@]}" | sort); do
        for value in "$@"; do
            # shellcheck disable=SC2053
            case $by in
                name) [[ ${names[$id]} == "$value" ]] || continue ;;
                id) [[ $id == "$value" ]] || continue ;;
                pattern) [[ ${names[$id]} == $value ]] || continue ;;
            esac
            found+=("$id")
            break
        done
    done
    [[ ${#found[@]} != 0 || $by == pattern ]] || fail "no artifact has the $by $*"
    [[ $layout != auto || ${#found[@]} != 1 ]] || layout=merged
    for id in "${found[@]}"; do
        [[ $layout == merged ]] && folder=$path || folder=$path/${names[$id]}
        mkdir -p "$folder"
        tar -xmf "${tars[$id]}" -C "$folder"
        echo "Downloaded ${names[$id]} to $folder"
    done
    output download-path "$path"
}

# count_tests FORMAT PATTERN...: sets $passed, $failed, $errored and $skipped, and $unread for the files it cannot read.
count_tests() {
    local python counts
    python=$(command -v /usr/bin/python3 python3 | head -n 1) || true
    [ -n "$python" ] || lacking "python3, to read the test reports"
    find_files true "${@:2}"
    counts=$("$python" -I "$own/count_tests.py" "$1" "${chosen[@]/#/$root/}")
    # shellcheck disable=SC2034
    read -r passed failed errored skipped unread <<< "$counts"
}

# The output of publish-unit-test-result-action, which has failed if the arithmetic expression $1 is not 0.
unit_test_results() {
    local conclusion=success total=$((passed + failed + errored + skipped))
    ((total)) || conclusion=neutral
    if (($1)); then conclusion=failure; fi
    output json "$(printf '{"conclusion":"%s","stats":{"tests":%d,"tests_succ":%d,"tests_skip":%d,"tests_fail":%d,"tests_error":%d}}' \
        "$conclusion" "$total" "$passed" "$skipped" "$failed" "$errored")"
}

# check_run MARK MESSAGE: fails if the reporter left this mark.
check_run() { [ ! -e "$1" ] || fail "$2"; }
