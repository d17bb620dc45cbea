ARG PARENT
FROM ${PARENT}
COPY registries.sh /opt/sealrun/registries/rust
COPY cargo /usr/local/bin/cargo
COPY rust_stack.py /opt/sealrun/bin/
# Cargo's built-in git client cannot reach an SSH address through the proxy.
ENV CARGO_NET_GIT_FETCH_WITH_CLI=true
# Only Rust's own programs go on the path.
RUN for program in cargo-clippy cargo-fmt cargo-miri clippy-driver rust-gdb rust-lldb rustc rustdoc rustfmt; do \
        ln -s "/opt/rust/bin/$program" /usr/local/bin/; \
    done
