ARG PARENT
FROM ${PARENT}
ARG VERSIONS
COPY host /tmp/host
COPY registries.sh /opt/sealrun/registries/go
COPY warm-go /usr/local/bin/
COPY precompile-go /opt/sealrun/bin/
ENV PATH=/opt/go/go/bin:/opt/go/bin:${PATH} CGO_ENABLED=1 GOTOOLCHAIN=local
RUN /opt/sealrun/bin/with-host sh -ec '\
    /opt/sealrun/bin/toolchain go go-nocgo $VERSIONS; \
    /opt/sealrun/bin/precompile-go > /dev/null; \
    go version'
