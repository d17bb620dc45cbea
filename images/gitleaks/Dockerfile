# Debian's build.
ARG PARENT
FROM ${PARENT}
COPY host /tmp/host
RUN /opt/sealrun/bin/with-host sh -ec '\
    apt-get update; \
    apt-get install -y --no-install-recommends gitleaks; \
    echo "gitleaks $(dpkg-query -W gitleaks | cut -f2 | cut -d- -f1)" >> /opt/sealrun/versions; \
    apt-get clean; rm -rf /var/lib/apt/lists/*'
COPY find-secrets /usr/local/bin/
