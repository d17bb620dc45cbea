# One release of Gradle, on top of the Java image. It reads sealrun's init script whatever GRADLE_USER_HOME is.
ARG PARENT
FROM ${PARENT}
ARG VERSIONS
COPY host /tmp/host
COPY install-gradle /opt/sealrun/bin/
RUN /opt/sealrun/bin/with-host /opt/sealrun/bin/install-gradle $VERSIONS && mkdir -p /opt/gradle/home/init.d && \
    ln -s /sealrun/home/.config/sealrun/init.gradle /opt/gradle/home/init.d/sealrun.gradle
COPY registries.sh /opt/sealrun/registries/gradle
ENV PATH=/opt/gradle/home/bin:${PATH}
