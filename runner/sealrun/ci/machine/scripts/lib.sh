# What the shims share. It reads nothing from the environment, since tox and pre-commit drop most variables.
# Each language's own lib.sh is appended. Before it come variables that describe the image, and these functions:
#   version_alias LANGUAGE NAME   sets $version if NAME is an alias, such as `stable`
#   job_version LANGUAGE          sets $version if the job's image or the user named one
#   known_series LANGUAGE         prints the available series
#   language_of_tool PACKAGE      sets $language if that conda-forge package is one, and fails otherwise
#   debian_name PACKAGE           prints Debian's names for it, or @LANGUAGE if a toolchain replaces it

# has_hook LANGUAGE HOOK: whether the language's lib.sh defines it.
has_hook() {
    command -v "$1_$2" > /dev/null
}

# note WORD...: tells sealrun something that bears on the step's verdict.
note() {
    [ -d "${WANTS%/*}" ] || mkdir -p "${WANTS%/*}"
    words=$*
    printf '%s\n' "${words%%
*}" >> "$WANTS"
}

# ask WORD...: records what the image lacks, and fails. sealrun starts the job again on a fuller image, or says why not.
ask() {
    note "$@"
    printf 'sealrun: this job needs something that its image lacks: %s\n' "$*" >&2
    return 127
}

# plain_version LANGUAGE VERSION: sets $version to the numbers that it means, or leaves it for sealrun to resolve.
plain_version() {
    version=$2
    ! has_hook "$1" spelling || "$1_spelling"
    case $version in
    '>='[0-9]*)
        version_alias "$1" default
        [ "$(printf '%s\n' "${2#>=}" "$version.999" | sort -V | tail -n 1)" = "$version.999" ] ||
            version_alias "$1" newest ;;
    '^'[0-9]*) version=${version#^} && version=${version%%.*} ;;
    v[0-9]* | '~'[0-9]*) version=${version#?} ;;
    esac
    version=${version%.[x*]} && version=${version%.[x*]}
    version_alias "$1" "$version"
}

# find_toolchain LANGUAGE VERSION: sets $name to its folder under /opt, and $release to its whole version.
find_toolchain() {
    plain_version "$1" "$2"
    # Each entry is NAME=VERSION as it was asked for, which a patch release that is not available differs from.
    for entry in $TOOLCHAINS; do
        name=${entry%=*}
        case $name in "$1" | "$1"-*) ;; *) continue ;; esac
        release_of "$name"
        ! { is_one_of "${entry#*=}" "$version" || is_one_of "$release" "$version"; } || return 0
    done
    return 1
}

# is_one_of RELEASE VERSION: 3.14.2 is one of 3.14, and the free-threaded 3.14.2t is only one of 3.14t.
is_one_of() {
    case $1:$2 in *t:*t) set -- "${1%t}" "${2%t}" ;; *t:* | *:*t) return 1 ;; esac
    case $1. in "$2".*) return 0 ;; esac
    return 1
}

need_toolchain() {
    find_toolchain "$1" "$2" || ask toolchain "$1" "$version"
}

release_of() {
    while read -r installed release; do
        [ "$installed" != "$1" ] || return 0
    done < /opt/sealrun/versions
    return 1
}

has() {
    case " $TOOLCHAINS" in *" $1="*) return 0 ;; esac
    return 1
}

# nearest FILE...: sets $found to the first of them in this folder or the closest one above.
nearest() {
    folder=$PWD
    while :; do
        for each; do
            found=$folder/$each
            [ ! -f "$found" ] || return 0
        done
        [ -n "$folder" ] || return 1
        folder=${folder%/*}
    done
}
