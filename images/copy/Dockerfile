# A version that has been installed once, in an image that holds more. The argument is its name under /opt.
ARG PARENT
ARG SOURCE
FROM ${SOURCE} AS source
FROM ${PARENT}
COPY --from=source /toolchains /toolchains
COPY --from=source /usr/lib/sealrun/opt/sealrun/downloads /tmp/downloads
ARG VERSIONS
RUN read -r stack release < /toolchains/latest && ln -s "/toolchains/$stack-$release" "/opt/$VERSIONS" && \
    echo "$VERSIONS $release" >> /opt/sealrun/versions && cat /tmp/downloads >> /opt/sealrun/downloads && \
    rm /tmp/downloads
