# Every Ruby process of a step loads this first. It loads no gem, which Bundler could refuse, but waits for a test
# runner to define its classes. These hooks keep to the syntax of Ruby 2.1.
module SealrunReports
  HOOKS = File.dirname(__FILE__)
  # By the name of a runner's class: the hook's file, and the module in it that goes in front of the class.
  TARGETS = {
    "RSpec::Core::Runner" => ["ruby_rspec.rb", :RSpecRunner],
    "RSpec::Core::Reporter" => ["ruby_rspec.rb", :RSpecReporter],
    "Minitest::CompositeReporter" => ["ruby_minitest.rb", :MinitestReporter],
    "Test::Unit::UI::TestRunnerMediator" => ["ruby_test_unit.rb", :TestUnitMediator],
  }
  # The code under test may change the folder, and a class may redefine `name`.
  START = (Dir.pwd rescue "/")
  NAME = Module.instance_method(:name)

  # A fault of ours costs the report, and never the command.
  def self.quietly
    yield
  rescue StandardError, ScriptError
    nil
  end

  def self.load_hook(file)
    @loaded ||= {}
    @loaded[file] ||= load(File.join(HOOKS, file))
  end

  WATCH = TracePoint.new(:end) do |point|
    quietly do
      file, hook = TARGETS.delete(NAME.bind(point.self).call)
      if file
        load_hook("ruby_report.rb")
        load_hook(file)
        const_get(hook).attach(point.self)
      end
    end
  end
  WATCH.enable
end unless defined?(SealrunReports)

# A test file, or rake's test task, may load code that exits before any runner is loaded. This stands outside the
# module, since RubyGems loads this file a first time before `$0` is set.
SealrunReports.quietly do
  if $0 =~ %r{/rake_test_loader\.rb\z|(\A|/)test/(.*/)?(test_[^/]*|[^/]*_test)\.rb\z}
    SealrunReports.load_hook("ruby_report.rb")
    SealrunReports::Report.expect("minitest")
  end
end
