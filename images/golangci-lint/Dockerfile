# Goes on top of the Go image. A version that conda-forge lacks is compiled from its module.
ARG PARENT
FROM ${PARENT}
ARG VERSIONS
COPY host /tmp/host
ENV PATH=/opt/golangci-lint/bin:${PATH}
RUN /opt/sealrun/bin/with-host sh -ec '\
    version=${VERSIONS%% *}; \
    /opt/sealrun/bin/toolchain golangci-lint golangci-lint $version && exit; \
    module=github.com/golangci/golangci-lint; \
    case $version in 1*) ;; *) module=$module/v${version%%.*} ;; esac; \
    GOBIN=/opt/golangci-lint/bin GOPATH=/root/.cache/go CGO_ENABLED=0 \
        go install $module/cmd/golangci-lint@v$version; \
    golangci-lint --version | sed -E "s/.* version v?([0-9.]+).*/golangci-lint \1/" >> /opt/sealrun/versions'
