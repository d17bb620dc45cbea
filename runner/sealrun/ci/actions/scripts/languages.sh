# shellcheck shell=bash disable=SC2154
python_outputs() {
    output python-path "$bin/python"
    output python-version "$("$bin/python" -c 'import platform; print(platform.python_version())')"
}

# npm_registry URL SCOPE
npm_registry() {
    local url=${1%/}/ scope=$2 file=$RUNNER_TEMP/.npmrc
    [[ -n $scope || $url != *npm.pkg.github.com* ]] || scope=${GITHUB_REPOSITORY_OWNER,,}
    # shellcheck disable=SC2016
    printf '%s:_authToken=${NODE_AUTH_TOKEN}\n%sregistry=%s\n' "${url#*:}" "${scope:+@$scope:}" "$url" >> "$file"
    export_variable NPM_CONFIG_USERCONFIG "$file"
    # npm refuses a file that names a variable which is not set.
    export_default NODE_AUTH_TOKEN ""
}

go_variables() {
    local version path
    version=$(cd / && go version | cut -d' ' -f3)
    path=$(cd / && go env GOPATH)
    output go-version "${version#go}"
    mkdir -p "${path%%:*}/bin"
    add_path "${path%%:*}/bin"
}

rust_outputs() {
    local details
    details=$(rustc "+$1" --version --verbose)
    output cachekey "$(sed -n 's/^commit-date: //p' <<< "$details" | tr -d -)$(sed -n 's/^commit-hash: //p' <<< "$details" | cut -c1-4)"
    output rustc-version "${details%%$'\n'*}"
    output rustc "${details%%$'\n'*}"
    output rustc_hash "$(sed -n 's/^commit-hash: //p' <<< "$details" | cut -c1-9)"
    output cargo-version "$(cargo "+$1" --version)"
}
