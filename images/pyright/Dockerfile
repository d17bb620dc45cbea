# Python's language server, with a Node of its own that is not on the path.
ARG PARENT
FROM ${PARENT}
ARG VERSIONS
COPY host /tmp/host
RUN /opt/sealrun/bin/with-host sh -ec '\
    /opt/sealrun/bin/toolchain server-node nodejs 24; \
    PATH=/opt/server-node/bin:$PATH npm install --global --no-audit --no-fund --ignore-scripts \
        --prefix /opt/pyright "pyright@$VERSIONS"; \
    echo "pyright $VERSIONS" >> /opt/sealrun/versions'
