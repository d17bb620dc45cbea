ARG PARENT
FROM ${PARENT}
COPY registries.sh /opt/sealrun/registries/node
COPY node_stack.py /opt/sealrun/bin/
ENV PATH=/opt/node/bin:${PATH}
