# Debian packages that a project needs, on top of its stack's image.
ARG PARENT
FROM ${PARENT}
ARG VERSIONS
COPY host /tmp/host
RUN /opt/sealrun/bin/with-host sh -ec '\
    apt-get update; \
    apt-get install -y --no-install-recommends -o APT::Cmd::Pattern-Only=true -- $VERSIONS; \
    apt-get clean; rm -rf /var/lib/apt/lists/*'
