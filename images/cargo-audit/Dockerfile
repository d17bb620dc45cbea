ARG PARENT
FROM ${PARENT}
ARG VERSIONS
COPY host /tmp/host
ENV PATH=/opt/cargo-audit/bin:${PATH}
RUN /opt/sealrun/bin/with-host /opt/sealrun/bin/toolchain cargo-audit cargo-audit $VERSIONS
