# Listens to the events that test-unit gives its runners.
module SealrunReports
  module TestUnitMediator
    EXCUSES = /Omission|Pending/

    class << self
      def attach(mediator)
        mediator.send(:prepend, self)
      end

      def listen(mediator, report)
        faults = {}
        mediator.add_listener(Test::Unit::TestResult::FAULT) do |fault|
          report.guarded do
            kind = fault.class.name
            next if kind =~ /Notification/ || faults[fault.test_name] == "failed"

            faults[fault.test_name] = kind =~ EXCUSES ? "skipped" : "failed"
          end
        end
        mediator.add_listener(Test::Unit::TestCase::FINISHED_OBJECT) do |test|
          report.guarded { add(report, test, faults.delete(test.name) || "passed") }
        end
        faults
      end

      def add(report, test, outcome)
        file, = test[:source_location] || test.method(test.method_name).source_location
        title = test.respond_to?(:local_name) ? test.local_name : test.method_name
        report.add(file, [test.class.name, title], outcome, test.method_name.sub(/\Atest: /, ""))
      end
    end

    def run(*)
      own = Report.open("test-unit")
      return super unless own

      begin
        faults, finished = {}, false
        own.guarded { faults = TestUnitMediator.listen(self, own) }
        result = super
        # What is left came from a class's `startup` or `shutdown`.
        own.guarded { faults.each { |name, outcome| own.add(nil, [name], outcome, "") } }
        finished = true
        result
      ensure
        own.close(finished)
      end
    end
  end
end
