# The library through which language servers are asked. Goes on top of any stack's image.
ARG PARENT
FROM ${PARENT}
ARG VERSIONS
COPY host /tmp/host
RUN /opt/sealrun/bin/with-host sh -ec '\
    /opt/sealrun/venv/bin/pip install --no-cache-dir "pygls==$VERSIONS"; \
    echo "pygls $VERSIONS" >> /opt/sealrun/versions'
COPY ask_language_server.py /usr/local/bin/ask-language-server
