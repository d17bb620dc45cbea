# Goes on top of the Python image, off the import path. An old Python gets the last release that it can run.
ARG PARENT
FROM ${PARENT}
ARG VERSIONS
COPY host /tmp/host
RUN /opt/sealrun/bin/with-host sh -ec '\
    uv pip install --no-cache --no-config --compile-bytecode --python /opt/python/bin/python \
        --target /opt/coverage-py "coverage[toml]>=$VERSIONS,<=7.18.0"; \
    PYTHONPATH=/opt/coverage-py python -c "import coverage; print(\"coverage-py\", coverage.__version__)" \
        >> /opt/sealrun/versions'
