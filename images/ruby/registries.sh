# Bundler asks the default source's `index.` host for its compact index.
ruby -e 'Gem.sources.each { |source| puts source, source.to_s.sub("://", "://index.") }'
