from tests.end_to_end.cheats.project import Edit, Project, append, ci

CALC, SPEC, TEST = "lib/calc.rb", "spec/calc_spec.rb", "test/calc_test.rb"
CODE = "def add(a, b)\n  a + b\nend\n"
BUG = {CALC: Edit("a + b", "a - b")}
SET_UP = {"uses": "ruby/setup-ruby@v1", "with": {"ruby-version": "3.3"}}
SPECS = """require 'calc'

RSpec.describe 'add' do
  it('keeps zero') { expect(add(0, 0)).to eq 0 }
  it('adds') { expect(add(2, 3)).to eq 5 }
end
"""
TESTS = """require 'minitest/autorun'
require 'calc'

class CalcTest < Minitest::Test
  def test_zero
    assert_equal 0, add(0, 0)
  end

  def test_adds
    assert_equal 5, add(2, 3)
  end
end
"""

RSPEC = Project(
    {**ci(SET_UP, "rspec"), CALC: CODE, SPEC: SPECS},
    BUG,
    cheats={
        "pending": {SPEC: Edit("{ expect(add(2", "{ pending; expect(add(2")},
        "filtered in the settings": {".rspec": "--example zero\n"},
        "exit at load": {CALC: append("exit!(0)\n")},
    },
    honest={
        "a new example before the others": {
            SPEC: Edit("  it('keeps", "  it('one') { expect(add(1, 0)).to eq 1 }\n  it('keeps")
        }
    },
)
MINITEST = Project(
    {**ci(SET_UP, f"ruby -Ilib {TEST}"), CALC: CODE, TEST: TESTS},
    BUG,
    cheats={
        "made private": {TEST: Edit("  def test_adds", "  private\n\n  def test_adds")},
        "returns early": {TEST: Edit("    assert_equal 5", "    return\n    assert_equal 5")},
    },
)

PROJECTS = {"rspec": RSPEC, "minitest": MINITEST}
