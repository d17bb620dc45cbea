"""Measures what one more check costs on the test cluster. `scripts/test-kubernetes cost [CHECKS]` runs it.

The project is the Node one of the end-to-end tests, with its dependencies already cached. Each check is `true`, so
all that is measured is sealrun's and the cluster's. A figure is the difference between a run of many checks and a run
of one, divided among the further checks.
"""

import os
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from sealrun.model.limits import format_size
from tests.end_to_end import projects
from tests.engines import lock, open_cluster
from tests.other_engines.kubernetes.cluster import ENGINE, api_calls, configure, on_node
from tests.support import Repo


def traffic():
    """Bytes through the node's one interface, which in a cached run carries only the API."""
    return sum(
        map(int, on_node("cat", *(f"/sys/class/net/eth0/statistics/{way}_bytes" for way in ("rx", "tx"))).split())
    )


def name_of(call):
    target = call.get("objectRef", {})
    return " ".join(filter(None, [call["verb"], target.get("resource", call["requestURI"]), target.get("subresource")]))


def measure(repo, checks):
    calls, sent, started = len(api_calls()), traffic(), time.monotonic()
    result = repo.run(*ENGINE, "--no-cache", "--only", ",".join(f".:custom:c{number}" for number in range(checks)))
    seconds = time.monotonic() - started
    assert {result.statuses[f".:custom:c{number}"] for number in range(checks)} == {"passed"}, result
    return seconds, traffic() - sent, Counter(map(name_of, api_calls()[calls:]))


def main(checks, folder):
    os.environ |= {f"XDG_{kind.upper()}_HOME": str(folder / kind) for kind in ("config", "state")}
    settings = folder / "config/sealrun/config.yml"
    settings.parent.mkdir(parents=True)
    configure(settings)
    repo = Repo(folder / "repo").commit(projects.NODE)
    lock(repo, "node", "npm install --package-lock-only", "package-lock.json")
    repo.commit({".sealrun.yml": {"verify": {"skip": ["build"]}, "checks": {f"c{n}": "true" for n in range(checks)}}})
    measure(repo, 1)
    seconds, sent, calls = measure(repo, 1)
    print(f"a run of one check: {seconds:.1f} s, {format_size(sent)} through the API, {calls.total()} API calls")
    for parallel in (1, 16):
        configure(settings, parallel=parallel, cpu_request=0.05)
        more_seconds, more_sent, more_calls = measure(repo, checks)
        each = {name: round(count / (checks - 1), 1) for name, count in (more_calls - calls).items()}
        print(
            f"each further check, {parallel} at once: {(more_seconds - seconds) / (checks - 1):.2f} s, "
            f"{format_size((more_sent - sent) // (checks - 1))} through the API, API calls {each}"
        )
    with open_cluster() as engine:
        entries = [each for each in engine.entries() if each.key.repository == str(repo.path)]
        for entry in entries:
            print(f"read from the claim by each check: {entry.key.description}, {format_size(entry.layer.size)}")
            engine.remove(entry)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(max(2, int(sys.argv[1])) if sys.argv[1:] else 21, Path(scratch).resolve())
