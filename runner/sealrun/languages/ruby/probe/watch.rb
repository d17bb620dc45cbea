# Loaded by every Ruby of a suite: counts with Coverage, as SimpleCov does, and loads no gem that Bundler could refuse.
require "coverage"

module SealrunWatch
  class << self
    attr_accessor :asked, :earlier

    def save
      seen = Coverage.peek_result.select { |path, _| path.start_with?("/sealrun/repo/") }
      seen = seen.transform_values do |file|
        file.merge(methods: file[:methods].map { |(_, name, line), hits| [name.to_s, line, hits] })
      end
      File.binwrite(File.join(__dir__, "#{Process.pid}-#{rand(1 << 30)}.data"), Marshal.dump([seen, filtered]))
    end

    # What the project's own SimpleCov leaves out.
    def filtered
      return [] unless asked && defined?(SimpleCov::SourceFile)

      Dir[File.join(SimpleCov.root, "**/*.rb")].select do |path|
        file = SimpleCov::SourceFile.new(path, { "lines" => [] })
        SimpleCov.filters.any? { |filter| filter.matches?(file) }
      end
    rescue StandardError
      []
    end

    # The counts as the project would have had them, had it started Coverage itself.
    def share(result)
      result = result.reject { |path, _| earlier.include?(path) }
      return result if asked == :all

      modes = asked.select { |_, on| on }.keys
      result.transform_values { |file| modes.empty? ? file[:lines] : file.slice(*modes) }
    end
  end

  # Coverage can be started only once, so the project's own start joins this one.
  module Shared
    def start(modes = {})
      SealrunWatch.earlier = peek_result.keys
      SealrunWatch.asked = modes
      nil
    end

    def running?
      !SealrunWatch.asked.nil?
    end

    def result(**)
      SealrunWatch.share(peek_result)
    end
  end

  Coverage.start(lines: true, branches: true, methods: true)
  Coverage.singleton_class.prepend(Shared)
  # The first to be registered runs last, after minitest's and test-unit's.
  at_exit { save }
end
