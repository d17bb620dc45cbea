"""Links to the files of a run, such as its logs."""

from dataclasses import dataclass
from urllib.parse import quote

from sealrun.model.run import Evidence


@dataclass(frozen=True)
class Links:
    """Addresses of the files in a run's folder: under `base` where it is published, or else relative to it."""

    base: str | None = None

    def to(self, file: str, line: int | None = None) -> str:
        # A report may come from someone else, so no name in it can lead out of the folder.
        parts = [quote(part, safe="", errors="replace") for part in file.split("/") if part not in ("", ".", "..")]
        prefix = [quote(self.base.rstrip("/"), safe="%/:@+,=")] if self.base else []
        return "/".join([*prefix, *parts]) + (f"#L{line}" if line else "")

    def cite(self, evidence: Evidence, line: int | None = None) -> str:
        return f"{self.to(evidence.log, line)} (SHA-256 {evidence.sha256})"
