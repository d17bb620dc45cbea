ARG BASE
FROM ${BASE}
ARG PACKAGES
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        ca-certificates docker-cli docker.io iptables openssl ${PACKAGES} \
    && apt-get clean && rm -rf /var/lib/apt/lists/*
COPY start /usr/local/bin/start
CMD ["start"]
