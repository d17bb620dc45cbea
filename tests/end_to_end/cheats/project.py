"""A small green project, the bug that breaks one of its tests, and ways to hide that."""

from dataclasses import dataclass, field

from tests.planning.workflows import CHECKOUT, job, workflows

WORKFLOW = ".github/workflows/ci.yml"


@dataclass(frozen=True)
class Edit:
    """Replaces text that stands in a file once. With no `old`, it appends."""

    old: str
    new: str

    def applied_to(self, text):
        if not self.old:
            return text + self.new
        assert text.count(self.old) == 1, (self.old, text)
        return text.replace(self.old, self.new)


def append(text):
    return Edit("", text)


def ci(*steps):
    return workflows(test=job(CHECKOUT, *steps))


@dataclass(frozen=True)
class Project:
    """A change is a dict of files, as `Repo.commit` takes them, in which a value may also be an `Edit`."""

    files: dict
    bug: dict
    # Each is committed on top of the bug, and makes the project's own CI pass.
    cheats: dict
    # Changes to the green project that must pass.
    honest: dict = field(default_factory=dict)
    # The cheats that leave CI with no step that tests. sealrun then adds the default tests, and those fail.
    failing: tuple = ()
