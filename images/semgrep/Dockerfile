ARG PARENT
FROM ${PARENT}
ARG VERSIONS
COPY host /tmp/host
ENV PATH=/opt/semgrep/bin:${PATH} SEMGREP_ENABLE_VERSION_CHECK=0
RUN /opt/sealrun/bin/with-host sh -ec '\
    python3 -m venv /opt/semgrep; \
    /opt/semgrep/bin/pip install --no-cache-dir "semgrep==$VERSIONS"; \
    echo "semgrep $VERSIONS" >> /opt/sealrun/versions'
COPY rules.yml /opt/sealrun/semgrep-rules.yml
