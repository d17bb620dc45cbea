# How rustup chooses a toolchain, for the `rustup` shim and for `cargo` and its like.
RUSTUP=$MACHINE/rustup

# active_rust [CHANNEL]: sets $name, $release and $channel, and $why to what chose it.
active_rust() {
    channel=${1:-${RUSTUP_TOOLCHAIN:-}} why="overridden by environment variable RUSTUP_TOOLCHAIN" file= folder=$PWD
    while [ -z "$channel" ] && [ -n "$folder" ]; do
        if [ -f "$RUSTUP/overrides$folder/.channel" ]; then
            read -r channel < "$RUSTUP/overrides$folder/.channel"
            why="directory override for '$folder'"
            break
        fi
        for each in "$folder/rust-toolchain.toml" "$folder/rust-toolchain"; do
            [ ! -f "$each" ] || file=$each
        done
        if [ -n "$file" ]; then
            channel=$(setting channel) why="overridden by '$file'"
            grep -q '^[[:space:]]*\[' "$file" || channel=$(tr -d '[:space:]' < "$file")
            break
        fi
        folder=${folder%/*}
    done
    if [ -z "$channel" ]; then
        version=stable && job_version rust
        why=default channel=$version
        [ ! -f "$RUSTUP/default" ] || read -r channel < "$RUSTUP/default"
    fi
    need_toolchain rust "$channel" || return
    [ -z "$file" ] || add_parts "$(setting components)" "$(setting targets)"
}

# setting KEY: the text or list under that key of the toolchain's $file, as words.
setting() {
    sed 's/#.*//' "$file" | tr '\r\n' '  ' |
        sed -nE "s/(^|.*[ .{,])$1 *= *(\[[^]]*\]|\"[^\"]*\"|'[^']*').*/\2/p" | tr -d "[]\"'" | tr , ' '
}

host_target() {
    echo "$(uname -m)-unknown-linux-gnu"
}

# add_parts COMPONENTS TARGETS: makes sure of them all, for the toolchain in $name.
add_parts() {
    lacking=0 rustlib=/opt/$name/lib/rustlib
    for part in $1; do
        [ ! -e "/opt/$name/parts/with-${part%-preview}" ] || continue
        case ${part%-preview} in
        rustc | cargo | rust-std | rust-docs | rust-analysis) ;;
        clippy) [ -x "/opt/$name/bin/cargo-clippy" ] || ask rust-part "$name" with-clippy ;;
        rustfmt) [ -x "/opt/$name/bin/rustfmt" ] || ask rust-part "$name" with-rustfmt ;;
        rust-src) [ -d "$rustlib/src" ] || ask rust-part "$name" src ;;
        llvm-tools) [ -f "$rustlib/manifest-llvm-tools-preview" ] || ask rust-part "$name" with-llvm-tools ;;
        rust-analyzer) [ -x /usr/bin/rust-analyzer ] || ask package rust-analyzer ;;
        *) ask rust-part "$name" "with-${part%-preview}" ;;
        esac || lacking=127
    done
    for part in $2; do
        [ -d "$rustlib/$part" ] || ask rust-part "$name" "std-$part" || lacking=127
    done
    return $lacking
}
