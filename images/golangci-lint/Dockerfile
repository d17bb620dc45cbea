# Goes on top of the Go image.
ARG PARENT
FROM ${PARENT}
ARG VERSIONS
COPY host /tmp/host
COPY install-linter /opt/sealrun/bin/
ENV PATH=/opt/golangci-lint/bin:${PATH}
RUN /opt/sealrun/bin/with-host /opt/sealrun/bin/install-linter $VERSIONS
