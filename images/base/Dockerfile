# What hosted CI runners have and test suites assume, on Debian 13, and the installers of toolchains, off the path.
# git reads a job's settings through the system's file, since tox and pre-commit drop HOME and GIT_ variables.
# The base's own programs come without translations. Packages that a project adds keep theirs, whichever root this is.
# /opt and /usr/local lead through /.sealrun/system, which a step's container replaces to point them at writable copies.
ARG PARENT
FROM ${PARENT}
COPY host /tmp/host
COPY with-host /opt/sealrun/bin/
COPY list-downloads /tmp/
RUN /opt/sealrun/bin/with-host sh -ec '\
    if [ -s /tmp/host/sources.list ]; then \
        rm -f /etc/apt/sources.list.d/*; cp /tmp/host/sources.list /etc/apt/sources.list; \
    fi; \
    printf "path-exclude=/usr/share/%s/*\n" doc man info > /etc/dpkg/dpkg.cfg.d/sealrun; \
    rm -f /etc/dpkg/dpkg.cfg.d/docker /etc/dpkg/dpkg.cfg.d/99mmdebstrap; \
    echo force-unsafe-io >> /etc/dpkg/dpkg.cfg.d/sealrun; \
    apt-get update; \
    set -- \
        bc bsdextrautils build-essential busybox-static bzip2 ca-certificates curl file gawk gettext git gnupg jq \
        less libffi-dev libssl-dev libyaml-dev locales netbase openssh-client pkg-config procps python3 \
        python3-setuptools python3-venv rsync sqlite3 time tzdata tzdata-legacy unzip wget xxd xz-utils zip \
        zlib1g-dev zstd; \
    apt-get install -qq --print-uris -o Acquire::ForceHash=SHA256 --no-install-recommends "$@" > /tmp/host/debian; \
    apt-get download --print-uris rustup >> /tmp/host/debian; \
    apt-get install -y --no-install-recommends \
        -o "DPkg::Options::=--path-exclude=/usr/share/locale/*/LC_MESSAGES/*" \
        -o "DPkg::Options::=--path-exclude=/usr/bin/*lto-dump*" "$@"; \
    (cd /tmp/host; apt-get download rustup; dpkg-deb -x rustup_*.deb .; cp usr/bin/rustup /opt/sealrun/bin/); \
    localedef -i en_US -f UTF-8 en_US.UTF-8; \
    python3 -m venv /opt/sealrun/venv; \
    /opt/sealrun/venv/bin/pip install --no-cache-dir --report /tmp/host/pip.json \
        py-rattler==0.30.0 uv==0.13.15 pipx==1.8.0 h11==0.16.0 cryptography==51.0.1; \
    strip --strip-unneeded /opt/sealrun/venv/lib/*/site-packages/rattler/*.so; \
    python3 /tmp/list-downloads /tmp/host/debian /tmp/host/pip.json > /opt/sealrun/downloads; \
    rm /tmp/list-downloads; \
    useradd --uid 10001 --no-create-home --home-dir /sealrun/home --shell /bin/bash sealrun; \
    install -d -o 10002 -g 10002 /run/gate; \
    touch /opt/sealrun/versions; \
    git config --system include.path /sealrun/home/.ci/gitconfig; \
    echo Etc/UTC > /etc/timezone; echo 5ea1000000000000000000000000c0de > /etc/machine-id; \
    apt-get clean; rm -rf /var/lib/apt/lists/*; \
    mkdir -p /usr/lib/sealrun /.sealrun/system; \
    for path in /opt /usr/local /etc/ld.so.conf.d /etc/ld.so.cache; do \
        mv "$path" /usr/lib/sealrun/; \
        ln -s "/usr/lib/sealrun/${path##*/}" /.sealrun/system/; \
        ln -s "/.sealrun/system/${path##*/}" "$path"; \
    done; \
    dpkg-divert --local --rename --divert /usr/bin/ssh.real /usr/bin/ssh; \
    dpkg-divert --local --rename --divert /usr/sbin/ldconfig.real /usr/sbin/ldconfig'
COPY ldconfig /usr/sbin/
COPY ssh /usr/bin/
COPY toolchain toolchain_sources.py /opt/sealrun/bin/
COPY registries.sh /opt/sealrun/registries/base
ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin LANG=C.UTF-8 CC=gcc CXX=g++
