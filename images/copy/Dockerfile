# A version that has been installed once, in an image that holds more. The argument is its name under /opt.
ARG PARENT
ARG SOURCE
FROM ${SOURCE} AS source
FROM ${PARENT}
COPY --from=source /toolchains /toolchains
ARG VERSIONS
RUN read -r stack release < /toolchains/latest && ln -s "/toolchains/$stack-$release" "/opt/$VERSIONS" && \
    echo "$VERSIONS $release" >> /opt/sealrun/versions
