"""The id of a step, and of its result. Only this module knows how one is spelled."""

from typing import TYPE_CHECKING, Any, TypeAlias

_BASE = "base"


class StepId(str):
    """`PROJECT:KIND[:TOOL][@CELL]`, such as `.:tests`, `web:lint:eslint` or `.:tests@3.12`.

    It is a string wherever it is stored or shown. The project is a folder, and may have an `@` of its own.
    """

    __slots__ = ()

    @classmethod
    def of(cls, project: str, kind: str, tool: str | None = None, cell: str = "") -> "StepId":
        return _joined(f"{project}:{kind}:{tool}" if tool else f"{project}:{kind}", cell)

    @staticmethod
    def is_id(name: str) -> bool:
        """Whether a name that the user gave is meant as an id, and not as a kind or a tool."""
        return ":" in name

    @property
    def stem(self) -> "StepId":
        """The id without its matrix cell, which is the same for every cell."""
        return StepId(self[: self._cell_start()])

    @property
    def cell(self) -> str:
        """What follows the `@`. It is empty for the first cell, which has the plain id."""
        return self[self._cell_start() + 1 :]

    @property
    def last_words(self) -> list[str]:
        """The stem's last two parts. The kind is one of them."""
        return self.stem.split(":")[-2:]

    def project_of(self, kind: str) -> str:
        """The project, if the id is of that kind, and otherwise an empty string."""
        return self.rpartition(f":{kind}")[0]

    def in_cell(self, cell: str) -> "StepId":
        return _joined(self.stem, cell)

    def with_tool(self, tool: str) -> "StepId":
        return _joined(f"{self.stem}:{tool}", self.cell)

    def numbered(self, number: int) -> "StepId":
        """Tells apart steps that would share an id: `.:lint`, `.:lint-2`, `.:lint-3`."""
        return self if number == 1 else _joined(f"{self.stem}-{number}", self.cell)

    def variant(self, name: str) -> "StepId":
        """Another run of the same step: `.:tests@again-2`, or `.:tests@3.12+again-2` in a cell."""
        return StepId(f"{self}{'+' if '@' in self else '@'}{name}")

    def is_variant_of(self, other: str, prefix: str) -> bool:
        """Whether it is a variant of `other` whose name starts with `prefix`."""
        return self.startswith(StepId(other).variant(prefix))

    @property
    def twin(self) -> "StepId":
        """The id under which the step is repeated with the base's scripts and settings."""
        return self.variant(_BASE)

    @property
    def is_twin(self) -> bool:
        return self.endswith((f"@{_BASE}", f"+{_BASE}"))

    def _cell_start(self) -> int:
        at = self.find("@", self.find(":") + 1)
        return len(self) if at < 0 else at

    def __deepcopy__(self, _memo: object) -> "StepId":
        return self  # `asdict` copies every value

    @classmethod
    def __get_pydantic_core_schema__(cls, _source: Any, handler: Any) -> Any:
        return handler(str)  # `Step` and `Result` convert it


# For a field that converts what it is given. `Any` lets a type checker accept `Step("id", ...)`, and reads of the field
# are still checked as a `StepId`. The libraries that decode stored files need the class itself.
if TYPE_CHECKING:
    StepIdField: TypeAlias = StepId | Any
else:
    StepIdField = StepId


def _joined(stem: str, cell: str) -> StepId:
    return StepId(f"{stem}@{cell}" if cell else stem)
