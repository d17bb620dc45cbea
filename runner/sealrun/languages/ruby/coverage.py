"""Ruby's coverage: counted by its own Coverage module, and reported by SimpleCov's rules."""

from sealrun.languages.sources import not_product_pattern
from sealrun.languages.topics.coverage import CoverageTool, probe_scripts
from sealrun.languages.topics.project import lines
from sealrun.model.measures import Probe
from sealrun.model.plan import Step
from sealrun.source.tree import Tree


def _probe(_tree: Tree, _step: Step) -> Probe:
    # Commands often set RUBYOPT or RUBYLIB for themselves, and seldom both. RubyGems loads the second file by itself.
    start = lines(
        'mkdir -p "$SEALRUN_PROBE/lib/rubygems/defaults"',
        """echo "require '$SEALRUN_PROBE/watch.rb'" > "$SEALRUN_PROBE/lib/rubygems/defaults/ruby.rb" """,
        'export RUBYOPT="-r$SEALRUN_PROBE/watch.rb ${RUBYOPT:-}" RUBYLIB="${RUBYLIB:+$RUBYLIB:}$SEALRUN_PROBE/lib"',
    )
    return Probe(
        "ruby",
        start,
        'ruby "$SEALRUN_PROBE/report_ruby.rb"',
        probe_scripts("ruby", "watch.rb", "report_ruby.rb") | {"not-product": not_product_pattern()},
        hint="The tests must load the tracked files. An `image` of your own needs SimpleCov.",
    )


COVERAGE = CoverageTool(
    probe=_probe,
    report_tools={"SimpleCov": "SimpleCov"},
    test_tools=("rspec", "rake", "rails", "ruby"),
)
