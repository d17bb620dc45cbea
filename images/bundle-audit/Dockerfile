# Goes on top of the Ruby image.
ARG PARENT
FROM ${PARENT}
ARG VERSIONS
COPY host /tmp/host
RUN /opt/sealrun/bin/with-host sh -ec '\
    gem install --no-document bundler-audit --version "$VERSIONS"; \
    echo "bundle-audit $VERSIONS" >> /opt/sealrun/versions'
