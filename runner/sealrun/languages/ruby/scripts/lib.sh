# Ruby's part of the shims' library.

ruby_use() {
    [ -d "$bin" ] && add_path "$bin" || bin=/usr/bin
    add_path "$MACHINE/gems/$name/bin"
    add_env "GEM_HOME=$MACHINE/gems/$name"
}

ruby_spelling() {
    case $version in ruby-[0-9]*) version=${version#ruby-} ;; esac
}
