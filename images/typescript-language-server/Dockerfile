# It has a Node of its own, since the project's may be too old; and a TypeScript for projects that have none.
ARG PARENT
FROM ${PARENT}
ARG VERSIONS
COPY host /tmp/host
RUN /opt/sealrun/bin/with-host sh -ec '\
    /opt/sealrun/bin/toolchain server-node nodejs 24; \
    PATH=/opt/server-node/bin:$PATH npm install --global --no-audit --no-fund --ignore-scripts \
        --prefix /opt/typescript-language-server "typescript-language-server@$VERSIONS" typescript@5.9.3; \
    echo "typescript-language-server $VERSIONS" >> /opt/sealrun/versions'
