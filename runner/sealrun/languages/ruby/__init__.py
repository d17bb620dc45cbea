"""Ruby: Bundler, with RSpec, Minitest or test-unit."""
