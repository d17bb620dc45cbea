# A one-node cluster and an image registry, for tests. scripts/test-kubernetes supplies bin/.
ARG BASE
FROM ${BASE}
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        catatonit containerd containernetworking-plugins docker-registry iproute2 nftables openssl runc \
    && apt-get clean && rm -rf /var/lib/apt/lists/*
COPY bin/ /usr/local/bin/
COPY confine start policies.py /usr/local/bin/
COPY containerd.toml kubelet.yml /etc/node/
COPY network.conflist /etc/cni/net.d/
CMD ["start"]
