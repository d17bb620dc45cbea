"""What the languages ask of all of CI's calls, worked out once and not for each project."""

from dataclasses import dataclass
from functools import cached_property

from sealrun.tools.calls import Call, Job


@dataclass(frozen=True, eq=False)
class CallIndex:
    calls: tuple[Call, ...]

    @cached_property
    def words_in_ci(self) -> set[str]:
        """With the names of variables."""
        return {word for call in self.calls if call.job.in_ci for word in (*call.launcher, *call.words, *call.env)}

    @cached_property
    def arguments_by_program(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for call in self.calls:
            found.setdefault(call.program, set()).update(call.arguments)
        return found

    @cached_property
    def apt_arguments(self) -> dict[Job, set[str]]:
        found: dict[Job, set[str]] = {}
        for call in self.calls:
            if call.program in ("apt", "apt-get"):
                found.setdefault(call.job, set()).update(call.arguments)
        return found

    @cached_property
    def versioned(self) -> list[tuple[str, str]]:
        """Each word that holds an `@`, with its file."""
        words = ((word, call.origin) for call in self.calls for word in (*call.launcher, *call.arguments))
        return list(dict.fromkeys(each for each in words if "@" in each[0]))
