# shellcheck shell=bash disable=SC2154
# A tool's folder also holds a Python or other packages' programs, so only links to its own go on the path.
expose() {
    mkdir -p "$own/bin/$1"
    for program in $3; do
        [ ! -e "$2/$program" ] || ln -sf "$2/$program" "$own/bin/$1/"
    done
    add_path "$own/bin/$1"
}

from_pypi() {
    local name=$1 python=$2 programs=$3 folder=$own/tools/$1 pip
    shift 3
    rm -rf "$folder"
    if [ "$python" = system ] && [ -x /opt/sealrun/venv/bin/pip ]; then
        /usr/bin/python3 -m venv --without-pip "$folder"
        pip=(/opt/sealrun/venv/bin/pip --python "$folder/bin/python")
    else
        python3 -m venv "$folder"
        pip=("$folder/bin/python" -m pip)
    fi
    env -u PIP_CONSTRAINT -u PIP_REQUIRE_HASHES -u PIP_USER -u PIP_TARGET \
        "${pip[@]}" install --quiet --disable-pip-version-check --no-compile "$@"
    expose "$name" "$folder/bin" "$programs"
}

from_npm() {
    local folder=$own/tools/$1
    write "$folder/package.json" '{"private": true}'
    (cd "$folder" && npm install --no-audit --no-fund --no-package-lock --ignore-scripts=false --loglevel=error "$3")
    expose "$1" "$folder/node_modules/.bin" "$2"
}

# Go links again only if the file is out of date.
from_go() {
    local folder
    folder=$kept/$1-$3-$(go env GOVERSION)
    (cd / && env -u GOOS -u GOARCH -u GOFLAGS GOBIN="$folder" go install "$2@$3")
    expose "$1" "$folder" "$1"
}

# Cargo builds again only if a newer release fits, or the features differ.
from_crates() {
    local name=$1 version=$2 folder
    shift 2
    folder=$kept/$name-$(printf %s "${version:-latest}" | tr -c 'A-Za-z0-9.' _)
    (cd / && env -u RUSTFLAGS -u RUSTC_WRAPPER -u CARGO_BUILD_TARGET -u CARGO_TARGET_DIR \
        cargo +stable install --root "$folder" ${version:+--version "$version"} "$@" "$name")
    add_path "$folder/bin"
}

# from_packagist PROGRAM PACKAGE: each tool gets a folder of its own, so that their dependencies cannot conflict.
from_packagist() {
    local folder=$own/tools/$1
    write "$folder/composer.json" '{"config": {"allow-plugins": true}}'
    env -u COMPOSER composer require --working-dir "$folder" --no-progress "$2"
    expose "$1" "$folder/vendor/bin" "$1"
}

# The first version number that a command prints.
version_of() { "$@" 2>&1 | grep -oE '[0-9]+\.[0-9]+[0-9A-Za-z.+-]*' | sed -n 1p; }

# unless_present TOOL VERSION: asks for it, unless its version was known while planning and the image has it.
unless_present() { [[ $(installed "$1"). == "$2".* ]] || sealrun-want tool "$1" "$2"; }
