# Listens to the reporter that hands Minitest's results to all the others, also those of threads and forked workers.
# A plugin would not do: `--no-plugins` and Minitest 6 load none, and minitest-reporters removes other reporters.
module SealrunReports
  module MinitestAutorun
    def autorun(*)
      Report.expect("minitest")
      super
    end

    # Minitest runs at exit, also when that comes while the tests are being loaded.
    def run(*)
      MinitestReporter.cut_short = SealrunReports.quietly { Report.cut_short?($!) }
      super
    end
  end

  module MinitestReporter
    Run = Struct.new(:report, :started, :ended, :failed)

    class << self
      attr_accessor :cut_short

      def attach(reporter)
        self.cut_short = false
        reporter.send(:prepend, self)
        Minitest.singleton_class.send(:prepend, MinitestAutorun)
      end

      def add(run, result)
        # Before 5.11, the result is the test itself.
        is_test = !result.respond_to?(:klass)
        group = is_test ? result.class.name : result.klass
        file, = is_test ? result.method(result.name).source_location : result.source_location
        # `it` numbers its tests in the order of their lines.
        title = result.name.to_s.sub(/\Atest_\d{4}_/, "")
        outcome = result.skipped? ? "skipped" : result.passed? ? "passed" : "failed"
        run.failed ||= outcome == "failed"
        run.ended << title
        run.report.add(file == "unknown" ? nil : file, [group, title], outcome)
      end
    end

    def start(*)
      own = Report.open("minitest")
      @sealrun_run = Run.new(own, [], [], false) if own
      super
    end

    def prerecord(*arguments)
      @sealrun_run.started << arguments.last if defined?(@sealrun_run)
      super
    end

    def record(result, *)
      @sealrun_run.report.guarded { MinitestReporter.add(@sealrun_run, result) } if defined?(@sealrun_run)
      super
    end

    # After an Interrupt, Minitest reports the tests so far, and succeeds if they did.
    def report(*)
      if defined?(@sealrun_run)
        run = @sealrun_run
        run.report.close(run.failed || (run.ended.size >= run.started.size && !MinitestReporter.cut_short))
      end
      super
    end
  end
end
