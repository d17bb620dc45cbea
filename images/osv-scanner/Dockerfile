ARG PARENT
FROM ${PARENT}
ARG VERSIONS
COPY host /tmp/host
ENV PATH=/opt/osv-scanner/bin:${PATH}
RUN /opt/sealrun/bin/with-host /opt/sealrun/bin/toolchain osv-scanner osv-scanner $VERSIONS
COPY with-advisories /usr/local/bin/
