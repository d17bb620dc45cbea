ARG PARENT
FROM ${PARENT}
ARG VERSIONS
COPY host /tmp/host
COPY registries.sh /opt/sealrun/registries/python
ENV PATH=/opt/uv:/opt/python/bin:${PATH} UV_PYTHON_DOWNLOADS=never
RUN /opt/sealrun/bin/with-host sh -ec '\
    /opt/sealrun/bin/toolchain python python $VERSIONS; \
    /opt/sealrun/venv/bin/pip install --no-cache-dir uv==0.13.15; \
    mkdir /opt/uv; ln -s /opt/sealrun/venv/bin/uv /opt/sealrun/venv/bin/uvx /opt/uv/; \
    rm -f /opt/python/compiler_compat/ld /opt/python/share/python_compiler_compat/ld; \
    python -m compileall -q -j0 /opt/python/lib >/dev/null || true; \
    python --version'
