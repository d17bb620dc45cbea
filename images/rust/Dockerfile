ARG PARENT
FROM ${PARENT}
ARG VERSIONS
COPY host /tmp/host
COPY registries.sh /opt/sealrun/registries/rust
COPY cargo /usr/local/bin/cargo
# Only Rust's own programs go on the path: linking is left to the base's compiler.
RUN /opt/sealrun/bin/with-host sh -ec '\
    /opt/sealrun/bin/toolchain rust rust $VERSIONS; \
    ln -s /opt/rust/bin/cargo-* /opt/rust/bin/rust* /opt/rust/bin/clippy* /usr/local/bin/; \
    rm -rf /opt/rust/share/doc /opt/rust/libexec/gcc /opt/rust/*-conda-linux-gnu; \
    cargo --version'
