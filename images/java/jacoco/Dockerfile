# JaCoCo's agent and its command line, on top of the Java image and off the class path.
ARG PARENT
FROM ${PARENT}
ARG VERSIONS
COPY host /tmp/host
COPY install-jacoco Starter.java checksums /opt/jacoco/
RUN /opt/sealrun/bin/with-host /opt/jacoco/install-jacoco $VERSIONS
