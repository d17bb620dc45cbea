ARG PARENT
FROM ${PARENT}
COPY registries.sh /opt/sealrun/registries/python
COPY python_stack.py /opt/sealrun/bin/
COPY sitecustomize.py /opt/sealrun/python/
RUN mkdir /opt/uv && ln -s /opt/sealrun/venv/bin/uv /opt/sealrun/venv/bin/uvx /opt/uv/
ENV PATH=/opt/uv:/opt/python/bin:${PATH} UV_PYTHON_DOWNLOADS=never
