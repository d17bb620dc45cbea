# Goes on top of the Rust image, whose own LLVM tools it uses.
ARG PARENT
FROM ${PARENT}
ARG VERSIONS
COPY host /tmp/host
RUN /opt/sealrun/bin/with-host sh -ec '\
    /opt/sealrun/bin/toolchain cargo-llvm-cov cargo-llvm-cov $VERSIONS; \
    ln -s /opt/cargo-llvm-cov/bin/cargo-llvm-cov /usr/local/bin/'
