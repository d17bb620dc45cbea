"""Where a fault is planted, and the edits that planters share."""

import difflib
import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from benchmarks.faults.checkout import Checkout

TEST_PATH = re.compile(r"(^|/)(_*tests?_*|specs?)(/|\.|_)|[._](test|spec)\.")
SIDE_PATH = re.compile(r"(^|/)(\.|_\w+/|(docs?|examples?|bench\w*|scripts|website|typings)/)|\.d\.ts$|config\.")


@dataclass(frozen=True)
class Change:
    path: str
    before: str
    after: str
    # A failure counts only if its output matches this or names the file.
    sign: str = "planted"

    @property
    def patch(self) -> str:
        old = f"a/{self.path}" if self.before else "/dev/null"
        before, after = (re.findall(r".*\n|.+", text) for text in (self.before, self.after))
        lines = difflib.unified_diff(before, after, old, f"b/{self.path}")
        return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)

    def explains(self, output: str) -> bool:
        return posixpath.basename(self.path) in output or re.search(self.sign, output, re.IGNORECASE) is not None


@dataclass(frozen=True)
class Site:
    checkout: Checkout
    directory: str = "."
    commands: str = ""
    version: tuple[int, ...] = ()

    def path(self, name: str) -> str:
        return posixpath.normpath(posixpath.join(self.directory, name))

    def files(self, pattern: str) -> list[str]:
        """The project's files whose path matches, largest first."""
        prefix = "" if self.directory == "." else f"{self.directory}/"
        names = [name for name in self.checkout.sizes if name.startswith(prefix) and re.search(pattern, name)]
        return sorted(names, key=lambda name: -self.checkout.sizes[name])

    def product(self, pattern: str) -> list[str]:
        return [name for name in self.files(pattern) if not TEST_PATH.search(name) and not SIDE_PATH.search(name)]

    def tests(self, pattern: str) -> list[str]:
        return [name for name in self.files(pattern) if TEST_PATH.search(name)]

    def append(self, names: list[str], text: str, sign: str = "planted") -> Iterator[Change]:
        """Adds the text to the first of the files, if there is one."""
        for name in names[:1]:
            before = self.checkout.read(name)
            yield Change(name, before, before + text, sign)

    def replace(self, names: list[str], pattern: str, text: str, sign: str = "planted") -> Iterator[Change]:
        """Replaces the first match in each file that has one."""
        for name in names:
            before = self.checkout.read(name)
            if (after := re.sub(pattern, text, before, count=1, flags=re.MULTILINE)) != before:
                yield Change(name, before, after, sign)

    def too_new(self, snippets: dict[tuple[int, ...], str]) -> list[str]:
        """The snippet of the nearest later version, so that newer cells still pass."""
        return [text for since, text in sorted(snippets.items()) if self.version and self.version < since][:1]

    def inversions(self, names: list[str]) -> Iterator[Change]:
        """Inverts one condition at a time. No linter or compiler minds that, so only a test can catch it."""
        for name in names:
            before = self.checkout.read(name)
            product = before.split("#[cfg(test)]\nmod tests {")[0]
            found = list(re.finditer(r"^[ \t]*(?:if|return)\b[^\n#\"']*? (=)==? |^[ \t]+.* (unless) ", product, re.M))
            # A file's middle is likelier to be its logic than its top, which holds platform checks.
            for match in found[len(found) // 2 :][:2]:
                if match[1]:
                    yield Change(name, before, f"{before[: match.start(1)]}!{before[match.end(1) :]}", "")
                elif name.endswith(".rb"):
                    yield Change(name, before, f"{before[: match.start(2)]}if{before[match.end(2) :]}", "")


Planter = Callable[[Site], Iterator[Change]]
