ARG PARENT
FROM ${PARENT}
ARG VERSIONS
COPY host /tmp/host
COPY registries.sh /opt/sealrun/registries/go
COPY warm-go /usr/local/bin/
COPY precompile-go /opt/sealrun/bin/
ENV PATH=/opt/go/go/bin:/opt/go/bin:${PATH} CGO_ENABLED=1 GOTOOLCHAIN=local
# Precompiling takes longer than all the rest, and pays only for the default series, which most projects share.
RUN /opt/sealrun/bin/with-host sh -ec '\
    /opt/sealrun/bin/toolchain go go-nocgo $VERSIONS; \
    if grep -q "^go 1[.]26[.]" /opt/sealrun/versions; then /opt/sealrun/bin/precompile-go > /dev/null; fi; \
    go version'
