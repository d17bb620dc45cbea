import argparse
import os
import platform
import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks.speed import comparison, scaling
from benchmarks.speed.projects import cloned
from sealrun.config.host import HostSettings
from sealrun.engine.docker.engine import DockerEngine

CASES = {
    "monorepo": scaling.monorepo,
    "volumes": scaling.volumes,
    "planning": scaling.planning,
    "files": scaling.files,
    "projects": scaling.projects,
    "logs": scaling.logs,
    "help": scaling.help_imports,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench")
    parser.add_argument("repositories", metavar="REPO", nargs="*", type=Path, help="each is compared with its rivals")
    parser.add_argument("--runs", type=int, default=5, help="timed runs of each, after one to warm up")
    parser.add_argument("--case", action="append", choices=CASES, help="with no REPO, the default is all")
    parser.add_argument("--mount", action="append", default=[], metavar="FROM:TO", help="for act's containers")
    given = parser.parse_args()
    if given.runs < 1:
        parser.error("--runs must be at least 1")
    cases = given.case or ([] if given.repositories else [*CASES])
    with tempfile.TemporaryDirectory(prefix="sealrun-bench-") as name, closing(DockerEngine(HostSettings())) as engine:
        folder = Path(name).resolve()
        os.environ |= {"XDG_STATE_HOME": str(folder / "state"), "XDG_CACHE_HOME": str(folder / "cache")}
        described = engine.describe()
        print(
            f"{described.engine}, {described.cpus} cores, Python {platform.python_version()}; medians of {given.runs}"
        )
        try:
            for number, source in enumerate(given.repositories):
                comparison.compare(
                    cloned(source, folder / f"{number}" / source.resolve().name), given.runs, given.mount
                )
            for case in cases:
                CASES[case](folder / case, given.runs)
        finally:
            for entry in engine.entries():
                if entry.key.repository.startswith(f"{folder}/"):
                    engine.remove(entry)


main()
