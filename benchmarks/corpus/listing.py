"""The list of the corpus's repositories."""

import csv
from dataclasses import dataclass, fields
from pathlib import Path

from benchmarks.faults.checkout import BenchmarkError

LIST = Path(__file__).with_name("repositories.tsv")


@dataclass(frozen=True)
class Entry:
    repository: str  # OWNER/NAME on GitHub
    commit: str
    stack: str
    kind: str  # `application` has a database
    ci: str

    @property
    def name(self) -> str:
        return self.repository.rpartition("/")[2]


def read_list(path: Path) -> list[Entry]:
    columns = [field.name for field in fields(Entry)]
    try:
        rows = list(csv.reader(path.read_text(encoding="utf-8-sig").splitlines(), csv.excel_tab))
    except (OSError, ValueError, csv.Error) as error:
        raise BenchmarkError(f"{path} cannot be read: {error}") from error
    if rows[:1] != [columns]:
        raise BenchmarkError(f"{path} must start with these names, with tabs between them: {', '.join(columns)}")
    entries: dict[str, Entry] = {}
    for number, row in enumerate(rows[1:], 2):
        if not row:
            continue
        if len(row) != len(columns) or not all(row):
            raise BenchmarkError(f"{path}:{number} must have {len(columns)} values, with tabs between them")
        entry = Entry(*row)
        if entries.setdefault(entry.name, entry) is not entry:
            raise BenchmarkError(f"{path}:{number}: two repositories would need the folder {entry.name}; remove one")
    return list(entries.values())
