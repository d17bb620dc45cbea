# A component or a target for one of the image's Rusts.
ARG PARENT
FROM ${PARENT}
ARG VERSIONS
COPY host /tmp/host
COPY add-to-rust compile-core /opt/sealrun/bin/
RUN /opt/sealrun/bin/with-host /opt/sealrun/bin/add-to-rust $VERSIONS
