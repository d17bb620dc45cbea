# Goes on top of the Node image, off the path.
ARG PARENT
FROM ${PARENT}
ARG VERSIONS
COPY host /tmp/host
RUN /opt/sealrun/bin/with-host sh -ec '\
    npm install --global --no-audit --no-fund --ignore-scripts --prefix /opt/c8 "c8@$VERSIONS"; \
    echo "c8 $VERSIONS" >> /opt/sealrun/versions'
