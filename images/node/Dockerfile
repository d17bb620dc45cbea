ARG PARENT
FROM ${PARENT}
ARG VERSIONS
COPY host /tmp/host
COPY registries.sh /opt/sealrun/registries/node
# nodedir lets node-gyp compile against the shipped headers, with no download.
ENV PATH=/opt/node/bin:${PATH} npm_package_config_node_gyp_nodedir=/opt/node
RUN /opt/sealrun/bin/with-host sh -ec '\
    /opt/sealrun/bin/toolchain node nodejs $VERSIONS; \
    npm install --global --no-audit --no-fund yarn@1.22.22'
