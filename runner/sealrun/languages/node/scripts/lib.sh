# Node's part of the shims' library.

node_use() {
    # What npm installs globally, and the corepack shim, must stay ahead of what comes with Node.
    add_path "$bin" "$MACHINE/npm/bin" "$MACHINE/bin"
}
