# Java's part of the shims' library.

java_use() {
    bin=/opt/$name/home/bin
    add_path "$bin"
    add_env "JAVA_HOME=/opt/$name/home"
}

java_package() {
    case $1 in openjdk-[0-9]*-j[dr][ke]*) version=${1#openjdk-} && version=${version%%-*} ;; esac
}
