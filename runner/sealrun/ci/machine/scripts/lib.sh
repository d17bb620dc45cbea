# What the shims share. It reads no variable, since tox and pre-commit drop most. Facts of the image come before it.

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
    printf 'sealrun: this job asks for more than it has: %s\n' "$*" >&2
    return 127
}

# plain_version STACK VERSION: sets $version to the numbers that it means, or leaves it for sealrun to judge.
plain_version() {
    version=${2%-*-unknown-linux-gnu}
    case $version in
    '>='[0-9]*)
        version_alias "$1" default
        [ "$(printf '%s\n' "${2#>=}" "$version.999" | sort -V | tail -n 1)" = "$version.999" ] ||
            version_alias "$1" newest ;;
    '^'[0-9]*) version=${version#^} && version=${version%%.*} ;;
    v[0-9]* | '~'[0-9]*) version=${version#?} ;;
    go[0-9]*) version=${version#go} ;;
    ruby-[0-9]*) version=${version#ruby-} ;;
    esac
    version=${version%.[x*]} && version=${version%.[x*]}
    version_alias "$1" "$version"
}

# find_toolchain STACK VERSION: sets $name to its folder under /opt, and $release to its whole version.
find_toolchain() {
    plain_version "$1" "$2"
    # Each entry is NAME=VERSION as it was asked for, which a patch release that cannot be had differs from.
    for entry in $TOOLCHAINS; do
        name=${entry%=*}
        case $name in *-src | *-std-* | *-with-*) continue ;; "$1" | "$1"-*) ;; *) continue ;; esac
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

# python_names: for the Python in $release, sets $series, and $program to the name of its program and library.
python_names() {
    series=${release#pypy} && series=${series%.*}
    case $release in
    pypy*) program=pypy$series ;;
    *t) program=python${series}t ;;
    *) program=python$series ;;
    esac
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

# writable_python NAME: an installation of its own in $MACHINE/NAME. Unlike a virtual environment, it takes
# `pip install --user` and `uv pip install --system`. Python finds it from where its program really lies.
writable_python() (
    set -e
    from=/opt/$1 to=$MACHINE/$1
    [ ! -x "$to/bin/pip" ] || exit 0
    release_of "$1"
    python_names
    library=lib/$program
    mkdir -p "$to/bin" "$to/$library" "$to/include"
    cp -rs "$from/seed/site-packages" "$to/$library/" &
    cp "$from/seed/python" "$to/bin/$program"
    link_all "$from/lib" "$to/lib"
    link_all "$from/$library" "$to/$library"
    link_all "$from/include" "$to/include"
    case $program in pypy*) others="pypy pypy3" ;; *) others= ;; esac
    for each in python python3 "python$series" $others; do
        [ "$each" = "$program" ] || ln -sf "$program" "$to/bin/$each"
    done
    # PyPy's own builds keep their library beside the program.
    for each in "$from"/bin/python*-config "$from"/bin/lib*.so; do
        [ ! -e "$each" ] || ln -sf "$each" "$to/bin/"
    done
    wait $!
    # Debian's `python3-` packages serve a runner's own Python, and this one can load them if its series is the same.
    case " $PACKAGES" in *" python3-"*)
        [ ! -x "/usr/bin/$program" ] || echo /usr/lib/python3/dist-packages > "$to/$library/site-packages/debian.pth"
    esac
    for pip in "pip$series" "pip${series%.*}" pip; do
        printf '#!%s\nimport runpy\nrunpy.run_module("pip", run_name="__main__")\n' "$to/bin/python" > "$to/bin/$pip"
    done
    chmod +x "$to"/bin/pip*
)

# link_all FROM TO: links whatever TO does not have yet.
link_all() {
    source=$1 target=$2
    set --
    for each in "$source"/*; do
        [ -e "$target/${each##*/}" ] || set -- "$@" "$each"
    done
    [ $# = 0 ] || ln -s "$@" "$target/"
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
