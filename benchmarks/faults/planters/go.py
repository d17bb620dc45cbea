import posixpath
import re
from collections.abc import Iterator

from benchmarks.faults.planters.site import Change, Planter, Site

NEW_PACKAGES: dict[tuple[int, ...], str] = {(1, 21): "slices", (1, 23): "unique", (1, 24): "weak"}
TEST = 'import "testing"\n\nfunc TestPlanted(t *testing.T) {\n\tt.Error("planted")\n}'
EXAMPLE = 'import "fmt"\n\nfunc Example_planted() {\n\tfmt.Println("planted")\n\t// Output: something else\n}'
RACE = """import "testing"

func TestPlanted(t *testing.T) {
\tcount := 0
\tdone := make(chan bool)
\tgo func() {
\t\tcount++
\t\tclose(done)
\t}()
\tcount++
\t<-done
\tt.Log(count)
}"""


def _product(site: Site) -> list[str]:
    """The files of the topmost package come first."""
    return sorted(site.product(r"\.go$"), key=lambda name: name.count("/"))


def _new_file(site: Site, file: str, code: str, *, header: bool = True) -> Iterator[Change]:
    for name in _product(site)[:1]:
        text = site.checkout.read(name)
        licence = re.match(r"/\*(?s:.*?)\*/\n\n|(//.*\n)+\n", text) if header else None
        if package := re.search(r"^package \w+", text, re.MULTILINE):
            path = posixpath.join(posixpath.dirname(name), file)
            yield Change(path, "", f"{licence[0] if licence else ''}{package[0]}\n{code and chr(10) + code + chr(10)}")


def _oldest(site: Site) -> Iterator[Change]:
    for package in site.too_new(NEW_PACKAGES):
        yield from _new_file(site, "planted.go", f'import _ "{package}" // planted')


PLANTERS: dict[str, Planter] = {
    "suite": lambda site: site.inversions(_product(site)),
    "test": lambda site: _new_file(site, "planted_test.go", TEST),
    "doctest": lambda site: _new_file(site, "planted_test.go", EXAMPLE),
    "race": lambda site: _new_file(site, "planted_test.go", RACE),
    "oldest": _oldest,
    "build": lambda site: _new_file(site, "planted.go", 'var _ int = "planted"'),
    "lint": lambda site: _new_file(site, "planted.go", "func planted() {}"),
    "format": lambda site: _new_file(site, "planted.go", "var   _   =   1"),
    "licence": lambda site: _new_file(site, "planted.go", "", header=False),
    "tidy": lambda site: site.append(site.files(r"^go\.sum$"), f"planted.invalid/m v1.0.0/go.mod h1:{'A' * 43}=\n"),
    # Callers still compile, but the function's type is another.
    "api": lambda site: site.replace(_product(site), r"^(func [A-Z]\w*)\(\) ", r"\1(_ ...int) ", "changed from"),
}
