from collections.abc import Iterator

from benchmarks.faults.planters.site import Change, Planter, Site

SPEC = '\ndescribe "planted" do\n  it "fails" do\n    raise "planted"\n  end\nend\n'


def _test(site: Site) -> Iterator[Change]:
    yield from site.append(site.tests(r"_spec\.rb$"), SPEC)
    test = r'\g<0>\1  def test_planted\n\1    flunk "planted"\n\1  end\n\n'
    yield from site.replace(site.tests(r"\.rb$"), r"^( *)class \w+ < \S*Test\w*\n", test)


PLANTERS: dict[str, Planter] = {
    "suite": lambda site: site.inversions(site.product(r"^lib/.*\.rb$")),
    "test": _test,
}
