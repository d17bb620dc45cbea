# Measures complexity in every stack. Goes on top of the base.
ARG PARENT
FROM ${PARENT}
ARG VERSIONS
COPY host /tmp/host
RUN /opt/sealrun/bin/with-host sh -ec '\
    /opt/sealrun/venv/bin/pip install --no-cache-dir "lizard==$VERSIONS"; \
    echo "lizard $VERSIONS" >> /opt/sealrun/versions'
COPY measure_complexity.py /usr/local/bin/measure-complexity
