# Debian's Ruby and its gems. Another version comes from conda-forge, and sees Debian's pure-Ruby gems.
ARG PARENT
FROM ${PARENT}
ARG VERSIONS
COPY host /tmp/host
COPY registries.sh /opt/sealrun/registries/ruby
RUN /opt/sealrun/bin/with-host sh -ec '\
    apt-get update; \
    apt-get install -y --no-install-recommends \
        ruby ruby-dev ruby-bundler rake rubocop ruby-rspec ruby-simplecov ruby-minitest ruby-test-unit; \
    apt-get clean; rm -rf /var/lib/apt/lists/*'
COPY host /tmp/host
COPY other-ruby /opt/sealrun/bin/
RUN /opt/sealrun/bin/with-host /opt/sealrun/bin/other-ruby ruby $VERSIONS
ENV PATH=/opt/ruby/bin:${PATH}
