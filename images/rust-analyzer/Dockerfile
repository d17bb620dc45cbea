# Debian's, since conda-forge's Rust leaves it out. It runs the project's own cargo.
ARG PARENT
FROM ${PARENT}
ARG VERSIONS
COPY host /tmp/host
RUN /opt/sealrun/bin/with-host sh -ec '\
    apt-get update; \
    apt-get install -y --no-install-recommends rust-analyzer; \
    apt-get clean; rm -rf /var/lib/apt/lists/*; \
    echo "rust-analyzer $(/usr/bin/rust-analyzer --version | cut -d " " -f 2)" >> /opt/sealrun/versions'
