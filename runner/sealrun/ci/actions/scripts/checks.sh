# shellcheck shell=bash disable=SC2154
# Older releases would download the schema from their web site, and can be given the copy in their module instead.
verify_linter_settings() {
    local version module folder
    version=$(installed golangci-lint)
    version=${version:-$(golangci-lint --version | sed -n 's/.* version v\?\([0-9.]*\) .*/\1/p')}
    golangci-lint config path "$@" > /dev/null 2>&1 || return 0
    if ! golangci-lint config verify --schema=any --help > /dev/null 2>&1; then
        golangci-lint config verify "$@"
        return
    fi
    module=github.com/golangci/golangci-lint
    [[ $version == 1.* ]] || module=$module/v${version%%.*}
    folder=$(cd / && env -u GOFLAGS go mod download -json "$module@v$version" | jq -r '.Dir // empty') || true
    [ -d "$folder" ] || lacking "the schema of golangci-lint $version"
    golangci-lint config verify --schema "$folder/jsonschema/golangci.next.jsonschema.json" "$@"
}

# Runs the command with one more flag that names the change's base. Without the base, only a pass can be trusted.
since_base() {
    local flag=$1 base
    shift
    base=$(jq -r '.pull_request.base.sha // .before // empty' "$GITHUB_EVENT_PATH")
    if git merge-base "$base" HEAD > /dev/null 2>&1; then
        "$@" "$flag=$(git merge-base "$base" HEAD)"
    else
        "$@" || lacking "the base commit, to tell new findings from old ones"
    fi
}

# shell_scripts FOLDER FIND-ARGUMENT...: by their names, or as executables with no extension and a shell's first line.
shell_scripts() {
    local folder=$1 file name names=(-false)
    shift
    for name in '*.bash' '*.ksh' '*.zsh' '*.sh' '*.shlib' .bash_{aliases,completion,login,logout} suid_profile \
        {.,}{bashrc,bash_profile,zlogin,zlogout,zprofile,zsenv,zshrc,profile}; do
        names+=(-o -name "$name")
    done
    while read -r name; do [ -z "$name" ] || names+=(-o -name "*$name"); done <<< "${ADDITIONAL_FILES:-}"
    set -- ! -path '*./.git/*' ! -path '*.go' ! -path '*/mvnw' "$@" -type f
    find "$folder" "$@" '(' "${names[@]}" ')' -print0
    find "$folder" "$@" ! -name '*.*' -perm /111 -print0 | while read -r -d '' file; do
        if head -n1 "$file" | grep -Eqs '^#! */[^ ]*/(env *)?[abk]*sh'; then printf '%s\0' "$file"; fi
    done
}

# The outputs of build-and-inspect-python-package, from the metadata of what it built.
package_outputs() {
    local dist=$1 free_threaded=$2 metadata versions
    if compgen -G "$dist/*.tar.gz" > /dev/null; then
        metadata=$(tar -xOzf "$dist"/*.tar.gz --wildcards --no-wildcards-match-slash '*/PKG-INFO')
    else
        metadata=$(unzip -p "$dist"/*.whl '*.dist-info/METADATA')
    fi
    metadata=$(sed '/^$/,$d' <<< "$metadata")
    versions=$(sed -nE 's/^Classifier: Programming Language :: Python :: ([0-9]+\.[0-9]+)$/\1/p' <<< "$metadata" |
        jq -Rnc --arg t "$free_threaded" '[inputs | ., (select($t == "true" and (split(".") | map(tonumber)) >= [3, 14]) | . + "t")]')
    output package_name "$(sed -n 's/^Name: //p' <<< "$metadata")"
    output package_version "$(sed -n 's/^Version: //p' <<< "$metadata")"
    output supported_python_classifiers_json_array "$versions"
    output supported_python_classifiers_json_job_matrix_value "{\"python-version\": $versions}"
}
