ARG PARENT
FROM ${PARENT}
COPY registries.sh /opt/sealrun/registries/rust
COPY cargo /usr/local/bin/cargo
COPY rust_stack.py /opt/sealrun/bin/
# Only Rust's own programs go on the path.
RUN for program in cargo-clippy cargo-fmt cargo-miri clippy-driver rust-gdb rust-lldb rustc rustdoc rustfmt; do \
        ln -s "/opt/rust/bin/$program" /usr/local/bin/; \
    done
