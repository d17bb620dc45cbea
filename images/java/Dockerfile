# Maven, and what leads any JDK through the gate. Gradle finds the JDKs for its toolchains in /usr/lib/jvm.
ARG PARENT
FROM ${PARENT}
COPY host /tmp/host
COPY java_stack.py /opt/sealrun/bin/
RUN /opt/sealrun/bin/with-host /opt/sealrun/venv/bin/python -B /opt/sealrun/bin/java_stack.py && \
    mkdir -p /toolchains/jvm && ln -s /toolchains/jvm /usr/lib/jvm && \
    echo '[ ! -f /sealrun/home/.config/sealrun/mavenrc ] || . /sealrun/home/.config/sealrun/mavenrc' > /etc/mavenrc
COPY start-java write-trust-store /opt/sealrun/bin/
COPY registries.sh /opt/sealrun/registries/java
ENV PATH=/opt/java/home/bin:/opt/maven/home/bin:${PATH} JAVA_HOME=/opt/java/home
