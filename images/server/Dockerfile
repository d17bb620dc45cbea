# A server from conda-forge that stands in for its public image. VERSIONS is its series, its package, and further ones.
ARG PARENT
FROM ${PARENT}
ARG VERSIONS
COPY host /tmp/host
COPY install-server /opt/sealrun/bin/
RUN /opt/sealrun/bin/with-host /opt/sealrun/bin/install-server $VERSIONS
ENV PATH=/opt/server/bin:${PATH}
