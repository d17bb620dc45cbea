# One more package from conda-forge, in a folder of its own and off the path. The first argument names it.
ARG PARENT
FROM ${PARENT}
ARG VERSIONS
COPY host /tmp/host
COPY install-package /opt/sealrun/bin/
COPY registries.sh /opt/sealrun/registries/extra
RUN /opt/sealrun/bin/with-host /opt/sealrun/bin/install-package $VERSIONS
