# What hosted CI runners have and test suites assume, on Debian 13.
# git reads a job's settings through the system's file, since tox and pre-commit drop HOME and GIT_ variables.
ARG PARENT
FROM ${PARENT}
COPY host /tmp/host
COPY with-host toolchain /opt/sealrun/bin/
COPY registries.sh /opt/sealrun/registries/base
RUN /opt/sealrun/bin/with-host sh -ec '\
    if [ -s /tmp/host/sources.list ]; then \
        rm -f /etc/apt/sources.list.d/*; cp /tmp/host/sources.list /etc/apt/sources.list; \
    fi; \
    printf "path-exclude=/usr/share/%s/*\n" doc man info > /etc/dpkg/dpkg.cfg.d/sealrun; \
    echo force-unsafe-io >> /etc/dpkg/dpkg.cfg.d/sealrun; \
    apt-get update; \
    apt-get install -y --no-install-recommends \
        build-essential busybox-static bzip2 ca-certificates curl file gettext git jq less libffi-dev \
        libssl-dev libyaml-dev locales netbase pkg-config procps python3 python3-venv tzdata \
        tzdata-legacy unzip xz-utils zip zlib1g-dev; \
    localedef -i en_US -f UTF-8 en_US.UTF-8; \
    python3 -m venv /opt/sealrun/venv; \
    /opt/sealrun/venv/bin/pip install --no-cache-dir py-rattler==0.30.0; \
    useradd --uid 10001 --no-create-home --home-dir /sealrun/home --shell /bin/bash sealrun; \
    install -d -o 10002 -g 10002 /run/gate; \
    touch /opt/sealrun/versions; \
    git config --system include.path /sealrun/home/.ci/gitconfig; \
    apt-get clean; rm -rf /var/lib/apt/lists/*'
ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin LANG=C.UTF-8 CC=gcc CXX=g++
