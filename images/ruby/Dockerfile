# Debian's Ruby and its gems. Native gems for conda-forge's Ruby are compiled with the programs that its build names.
ARG PARENT
FROM ${PARENT}
COPY host /tmp/host
RUN /opt/sealrun/bin/with-host sh -ec '\
    apt-get update; \
    apt-get install -y --no-install-recommends \
        ruby ruby-dev ruby-bundler rake rubocop ruby-rspec ruby-simplecov ruby-minitest ruby-test-unit; \
    apt-get clean; rm -rf /var/lib/apt/lists/*; \
    for program in cc gcc c++ g++ cpp ar as ld nm objcopy objdump ranlib strip gcc-ar gcc-nm gcc-ranlib; do \
        ln -s "/usr/bin/$program" "/usr/local/bin/$(uname -m)-conda-linux-gnu-$program"; \
    done'
COPY registries.sh /opt/sealrun/registries/ruby
COPY ruby_stack.py share-gems /opt/sealrun/bin/
ENV PATH=/opt/ruby/bin:${PATH}
