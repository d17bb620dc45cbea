# Listens to what RSpec tells its formatters. A formatter of our own would take the place of the default one.
module SealrunReports
  module RSpecRunner
    def self.attach(runner)
      runner.singleton_class.send(:prepend, self)
    end

    def invoke(*)
      Report.expect("rspec")
      super
    end
  end

  module RSpecReporter
    OUTCOMES = { example_passed: "passed", example_failed: "failed", example_pending: "skipped" }.freeze

    class << self
      def attach(reporter)
        reporter.send(:prepend, self)
      end

      def add(report, example, outcome)
        metadata = example.metadata
        groups = example.example_group.parent_groups.reverse.map(&:description)
        # An example with no description is given its matcher's, or its line, depending on how it ends.
        is_named = !metadata[:description_args] || metadata[:description_args].any? { |each| each.to_s != "" }
        title = is_named ? example.description : ""
        is_dry = RSpec.configuration.respond_to?(:dry_run?) && RSpec.configuration.dry_run?
        file = metadata[:rerun_file_path] || metadata[:file_path]
        report.add(file, groups + [is_named ? title : "(no description)"], is_dry ? "skipped" : outcome, title)
      end

      # Whether every example had its turn, or a failure explains why not.
      def conclude(report, reporter)
        failed_outside = RSpec.world.respond_to?(:non_example_failure) && RSpec.world.non_example_failure
        report.add(nil, ["(outside of examples)"], "failed", "") if failed_outside
        !RSpec.world.wants_to_quit || failed_outside || reporter.failed_examples.any?
      end
    end

    # RSpec also closes its formatters after an `exit`, so only a return shows that the run has ended.
    def report(*)
      own = Report.open("rspec")
      return super unless own

      begin
        @sealrun_report, finished = own, false
        result = super
        own.guarded { finished = RSpecReporter.conclude(own, self) }
        result
      ensure
        @sealrun_report = nil
        own.close(finished)
      end
    end

    def notify(event, *arguments)
      own = defined?(@sealrun_report) && @sealrun_report
      if own && OUTCOMES[event]
        subject = arguments.first
        own.guarded { RSpecReporter.add(own, subject.respond_to?(:example) ? subject.example : subject, OUTCOMES[event]) }
      end
      super
    end
  end
end
