# Writes one run's report. The file is made at once and filled at the end, so an early exit leaves it unfinished.
module SealrunReports
  class Report
    FOLDER = File.expand_path("../.test-reports", HOOKS)
    # Has a file for each process that is running tests.
    RUNNING = "#{FOLDER}/running"
    REPO = File.expand_path("../../repo", FOLDER)
    TEST_CODE = %r{\A(/|bin/|script/|vendor/|Rakefile)|(\A|/)(tests?|spec)/|_(test|spec)\.rb\z}
    # Taken now, since FakeFS replaces the constants.
    Files, Folders = File, Dir

    class << self
      # A new report, or nil if this run is not one of the project's own.
      def open(runner)
        SealrunReports.quietly do
          next if inside_test?

          withdraw
          @count = (defined?(@count) ? @count : 0) + 1
          new(path_for(runner, @count))
        end
      end

      # Tests are about to be loaded. An unfinished report stands in, unless the process ends in the ordinary way.
      def expect(runner)
        SealrunReports.quietly do
          next if defined?(@stand_in) || defined?(@count) || inside_test?

          @stand_in = [Process.pid, path_for(runner, 0)]
          Files.write(@stand_in.last, "")
          at_exit { SealrunReports.quietly { withdraw unless cut_short?($!) } }
        end
      end

      # Whether this is an exit with success that the project's code asked for, and not its tests or a gem.
      def cut_short?(error)
        return false unless error.is_a?(SystemExit) && error.success?

        caller = Files.expand_path(error.backtrace.find { |line| !line.start_with?("<") }[/\A.*?(?=:\d)/], START)
        caller.sub("#{START}/", "") !~ TEST_CODE && !caller.include?("/gems/")
      end

      private

      def withdraw
        return unless defined?(@stand_in) && @stand_in.first == Process.pid

        Files.delete(@stand_in.pop) if @stand_in.size > 1
      end

      def path_for(runner, count)
        "#{FOLDER}/#{runner}.#{identify(Process.pid).first}-#{count}"
      end

      # A process's id with its start time, which no later process shares; and its parent's id.
      def identify(pid)
        fields = Files.binread("/proc/#{pid}/stat").rpartition(") ").last.split(" ")
        ["#{pid}-#{fields[19]}", fields[1].to_i]
      end

      # A runner that a test starts is the subject of that test, and its fixtures may be meant to fail.
      def inside_test?
        pid = Process.pid
        while pid && pid > 0
          return true if Files.exist?("#{RUNNING}/#{pid}")

          pid = SealrunReports.quietly { identify(pid).last }
        end
        false
      end
    end

    def initialize(path)
      @pid, @mark, @rows, @broken = Process.pid, "#{RUNNING}/#{Process.pid}", [], false
      @file = Files.open(path, "wb")
      @file.sync = true
      SealrunReports.quietly { Folders.mkdir(RUNNING) }
      Files.write(@mark, "")
    end

    # `titles` are those of the test's groups and then its own.
    def add(file, titles, outcome, name = titles.last)
      path = file ? plain(Files.expand_path(file, START)) : ""
      # A gem's folder holds its version.
      path = "" if !path.start_with?("#{REPO}/") || path =~ %r{/ruby/[\d.]+/(bundler/)?gems/}
      id = ([path] + titles).map { |each| plain(each) }.reject(&:empty?).join(" > ").gsub("#{REPO}/", "")
      @rows << %({"id":#{quote(id)},"outcome":"#{outcome}","name":#{quote(plain(name))},"path":#{quote(path)}}\n)
    end

    # For a listener: an error in it stays out of the runner, and leaves the report unfinished.
    def guarded
      yield
    rescue StandardError
      @broken = true
    end

    # A forked test must not end its parent's report.
    def close(finished)
      return if Process.pid != @pid || @file.closed?

      SealrunReports.quietly { @file.write(@rows.join + %({"finished":true}\n)) } if finished && !@broken
      SealrunReports.quietly { @file.close }
      SealrunReports.quietly { Files.delete(@mark) }
    end

    private

    def plain(text)
      text.to_s.dup.force_encoding("UTF-8").scrub("?")
    end

    # Requiring json would activate a version that the project's bundle may not have.
    def quote(text)
      %("#{text.gsub(/["\\\x00-\x1f]/) { |each| format("\\u%04x", each.ord) }}")
    end
  end
end
