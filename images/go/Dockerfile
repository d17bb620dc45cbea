ARG PARENT
FROM ${PARENT}
COPY registries.sh /opt/sealrun/registries/go
COPY warm-go /usr/local/bin/
COPY go_stack.py precompile-go /opt/sealrun/bin/
ENV PATH=/opt/go/go/bin:/opt/go/bin:${PATH} CGO_ENABLED=1 GOTOOLCHAIN=local
