# Goes on top of the Go image, off the path.
ARG PARENT
FROM ${PARENT}
ARG VERSIONS
COPY host /tmp/host
RUN /opt/sealrun/bin/with-host /opt/sealrun/bin/toolchain gopls gopls $VERSIONS
