# Goes on top of the Go image: it must be compiled by a Go at least as new as the code that it reads.
ARG PARENT
FROM ${PARENT}
ARG VERSIONS
COPY host /tmp/host
COPY install-govulncheck /opt/sealrun/bin/
RUN /opt/sealrun/bin/with-host /opt/sealrun/bin/install-govulncheck
