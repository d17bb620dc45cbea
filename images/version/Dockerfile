# One version of a language, on its stack's image. The first argument names the stack.
ARG PARENT
FROM ${PARENT}
ARG VERSIONS BUILT
COPY . /tmp/
RUN /opt/sealrun/bin/with-host /tmp/install-version $VERSIONS && rm /tmp/install-version /tmp/Dockerfile
