"""Small suites for each of Ruby's runners, and what each must report."""

from tests.tools.reporters.suites import Suite

SPEC, TEST = "spec/a_spec.rb", "test/a_test.rb"
RAKEFILE = {"Rakefile": 'require "rake/testtask"\nRake::TestTask.new { |t| t.pattern = "test/*_test.rb" }\n'}
PASSING_SPEC = 'describe("cart") { it("adds") {} }\n'
ADDS = {f"{SPEC} > cart > adds": "passed"}
TEST_ADDS = {f"{TEST} > CartTest > test_adds": "passed"}


def minitest(body, before=""):
    return f'{before}\nrequire "minitest/autorun"\nclass CartTest < Minitest::Test\n{body}\nend\n'


def unit(body):
    return f'require "test/unit"\nclass CartTest < Test::Unit::TestCase\n{body}\nend\n'


def quits(how):
    return {"lib/quit.rb": f"def quit\n  {how}\nend\n"}


QUITS = 'def test_quits; require "./lib/quit"; quit; end'
EXITING_SPEC = {
    SPEC: 'require "quit"\ndescribe("cart") { it("adds") {}; it("quits") { quit }; it("breaks") { raise } }'
}

SUITES = {
    "rspec": Suite(
        "rspec --format documentation --order rand",
        {
            "spec/shared.rb": 'shared_examples("a list") { it("counts") {} }',
            SPEC: """
                require "shared"
                describe Array do
                  context("with #{Object.new.inspect}") { it("adds \\"it\\"") {} }
                  it("breaks") { raise }
                  it("is known") { pending; raise }
                  xit("waits") {}
                  it { is_expected.to be_empty }
                  it_behaves_like "a list"
                end
            """,
        },
        {
            f'{SPEC} > Array > with #<Object:0x> > adds "it"': "passed",
            f"{SPEC} > Array > breaks": "failed",
            f"{SPEC} > Array > is known": "skipped",
            f"{SPEC} > Array > waits": "skipped",
            f"{SPEC} > Array > (no description)": "passed",
            f"{SPEC} > Array > behaves like a list > counts": "passed",
        },
        status=1,
        prints="is expected to be empty",
    ),
    "rspec-bundled": Suite(
        "bundle install --local && RUBYOPT=-w bundle exec rake spec 2>err.txt && ! grep reporters err.txt",
        {
            "Gemfile": 'gem "rspec"\ngem "rake"\n',
            "Rakefile": 'require "rspec/core/rake_task"\nRSpec::Core::RakeTask.new\n',
            SPEC: PASSING_SPEC,
        },
        ADDS,
    ),
    "rspec-unloadable": Suite("rspec", {SPEC: "raise"}, {"(outside of examples)": "failed"}, status=1, has_files=False),
    "rspec-dry": Suite("rspec", {SPEC: PASSING_SPEC, ".rspec": "--dry-run"}, dict.fromkeys(ADDS, "skipped")),
    "rspec-version": Suite("rspec --version", {SPEC: PASSING_SPEC}, {}, reports=False),
    "rspec-exit": Suite("rspec", EXITING_SPEC | quits("exit 0"), None),
    "rspec-hard-exit": Suite("rspec", EXITING_SPEC | quits("exit! 0"), None),
    "rspec-quit": Suite("rspec", EXITING_SPEC | quits("RSpec.world.wants_to_quit = true"), None, status=1),
    "rspec-nested": Suite(
        "RUBYLIB=lib rspec",
        {
            SPEC: 'describe("cart") { it("adds") { expect(system("rspec fixture.rb")).to be false } }',
            "fixture.rb": 'describe("fixture") { it("breaks") { raise } }',
        },
        ADDS,
    ),
    "minitest": Suite(
        "rake test",
        RAKEFILE
        | {
            TEST: minitest(
                "parallelize_me!\ndef test_adds; end\ndef test_breaks; flunk; end\ndef test_waits; skip; end"
            )
            + 'describe("cart") { describe("total") { it("adds up") {} } }\n'
        },
        TEST_ADDS
        | {
            f"{TEST} > CartTest > test_breaks": "failed",
            f"{TEST} > CartTest > test_waits": "skipped",
            f"{TEST} > cart::total > adds up": "passed",
        },
        status=1,
        prints="4 runs",
    ),
    "minitest-forks": Suite(
        f"ruby -w {TEST} --no-plugins 2>err.txt && ! grep reporters err.txt",
        {TEST: minitest('def test_adds; Process.wait(fork {}); Dir.chdir("/"); end')},
        TEST_ADDS,
    ),
    "minitest-exit": Suite(f"ruby {TEST}", {TEST: minitest(QUITS)} | quits("exit! 0"), None),
    "minitest-interrupt": Suite(f"ruby {TEST}", {TEST: minitest(QUITS)} | quits("raise Interrupt"), None),
    "minitest-exit-first": Suite(
        "rake test", RAKEFILE | {TEST: minitest("", 'require "./lib/quit"; quit')} | quits("exit 0"), None
    ),
    "minitest-exit-at-load": Suite(
        "rake test", RAKEFILE | {TEST: minitest('require "./lib/quit"; quit')} | quits("exit 0"), None
    ),
    "no-runner": Suite("rake test", RAKEFILE | {TEST: "raise unless 1 + 1 == 2\nexit 0"}, {}, reports=False),
    "test-unit": Suite(
        "rake test",
        RAKEFILE
        | {
            TEST: unit(
                'def test_adds; notify "so"; end\ndef test_breaks; flunk; end\ndef test_waits; omit; end\n'
                'data("one" => 1)\ntest("counts") { |_| }'
            )
        },
        TEST_ADDS
        | {
            f"{TEST} > CartTest > test_breaks": "failed",
            f"{TEST} > CartTest > test_waits": "skipped",
            f"{TEST} > CartTest > test: counts[one]": "passed",
        },
        status=1,
    ),
    "test-unit-exit": Suite(f"ruby {TEST}", {TEST: unit(QUITS)} | quits("exit 0"), None),
}
