ARG PARENT
FROM ${PARENT}
COPY host /tmp/host
COPY registries.sh /opt/sealrun/registries/python
COPY install-python /opt/sealrun/bin/
ENV PATH=/opt/uv:/opt/python/bin:${PATH} UV_PYTHON_DOWNLOADS=never
# This comes before the version is named, so that every Python shares the layer.
RUN /opt/sealrun/bin/with-host sh -ec '\
    /opt/sealrun/venv/bin/pip install --no-cache-dir uv==0.13.15 "pipx==1.8.0"; \
    mkdir /opt/uv; ln -s /opt/sealrun/venv/bin/uv /opt/sealrun/venv/bin/uvx /opt/uv/'
ARG VERSIONS
COPY host /tmp/host
RUN /opt/sealrun/bin/with-host /opt/sealrun/bin/install-python python $VERSIONS
