# Python's part of the shims' library.

python_use() {
    bin=$MACHINE/$name/bin
    writable_python "$name"
    add_path "$bin"
    add_env "pythonLocation=${bin%/bin}" "Python_ROOT_DIR=${bin%/bin}" "Python3_ROOT_DIR=${bin%/bin}"
}

python_package() {
    case $1 in python3.[0-9]*) version=${1%%-*} && version=${version#python} ;; esac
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
    # coverage.py follows each module's link, and leaves it out only if one of sysconfig's schemes leads to that folder.
    ln -sfn "$from/$library" "$to/Lib"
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
