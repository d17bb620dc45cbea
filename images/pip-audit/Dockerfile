ARG PARENT
FROM ${PARENT}
ARG VERSIONS
COPY host /tmp/host
RUN /opt/sealrun/bin/with-host sh -ec '\
    python3 -m venv /opt/pip-audit; \
    /opt/pip-audit/bin/pip install --no-cache-dir "pip-audit==$VERSIONS"; \
    ln -s /opt/pip-audit/bin/pip-audit /usr/local/bin/; \
    echo "pip-audit $VERSIONS" >> /opt/sealrun/versions'
