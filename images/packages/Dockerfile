# Debian packages that a project needs, on top of its stack's image.
ARG PARENT
FROM ${PARENT}
ARG VERSIONS
COPY host /tmp/host
COPY install-packages /tmp/host/
RUN /opt/sealrun/bin/with-host /tmp/host/install-packages $VERSIONS
