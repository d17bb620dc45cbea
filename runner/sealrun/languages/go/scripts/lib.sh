# Go's part of the shims' library.

go_use() {
    [ ! -d "/opt/$name/go/bin" ] || bin=/opt/$name/go/bin
    add_path "$bin"
}

go_spelling() {
    case $version in go[0-9]*) version=${version#go} ;; esac
}
