# Rust's part of the shims' library.

rust_use() {
    # As with `rustup default`, a rust-toolchain file still comes first.
    [ "${GITHUB_PATH:-}" != /dev/null ] || return 0
    bin=$MACHINE/bin
    "$bin/rustup" default "${1:-stable}" >&2
}

rust_spelling() {
    version=${version%-*-unknown-linux-gnu}
}
