ARG PARENT
FROM ${PARENT}
ARG VERSIONS
COPY host /tmp/host
COPY registries.sh /opt/sealrun/registries/rust
COPY cargo /usr/local/bin/cargo
COPY install-rust /opt/sealrun/bin/
# Only Rust's own programs go on the path.
RUN /opt/sealrun/bin/with-host sh -ec '\
    /opt/sealrun/bin/install-rust rust $VERSIONS; \
    ln -s /opt/rust/bin/cargo-* /opt/rust/bin/rust* /opt/rust/bin/clippy* /usr/local/bin/; \
    cargo --version'
