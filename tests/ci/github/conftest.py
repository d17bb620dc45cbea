from contextlib import ExitStack

import pytest

from sealrun.ci.github import read
from sealrun.ci.reading import Event, Inputs
from sealrun.model.ci import Remote
from sealrun.model.errors import SealrunError
from tests.support import Repo


class Project:
    """A repository to read, and the others that it may fetch."""

    def __init__(self, folder, stack):
        self.repo = Repo(folder / "repo")
        self.fetched = []
        self._folder = folder
        self._stack = stack
        self._others = {}

    def publish(self, name, files):
        self._others[f"https://github.com/{name}"] = Repo(self._folder / "others" / name).commit(files)

    def read(self, workflow=None, files=None, *, finished=None, forced="", processor="x64", **event):
        if workflow is not None or files:
            self.repo.commit(({} if workflow is None else {".github/workflows/ci.yml": workflow}) | (files or {}))
        tree = self._stack.enter_context(self.repo.tree())
        return read(
            Inputs(tree, Event(tree.commit.sha, **event), self._fetch, finished or {}, forced, processor=processor)
        )

    def jobs(self, *args, **options):
        """By id, less the name of the usual file."""
        reading = self.read(*args, **options)
        assert not reading.rejections
        seen = set()
        for job in reading.jobs:
            assert seen.issuperset(job.awaited)
            seen.add(job.group)
        jobs = {job.id.removeprefix("ci.yml:"): job for job in reading.jobs}
        assert len(jobs) == len(reading.jobs)
        return jobs

    def running(self, *args, **options):
        return [name for name, job in self.jobs(*args, **options).items() if not job.ruling]

    def _fetch(self, address, ref):
        self.fetched.append(address)
        if address not in self._others:
            raise SealrunError(f"{address} cannot be fetched")
        tree = self._stack.enter_context(self._others[address].tree())
        return Remote(address, ref, tree.commit.sha), tree


@pytest.fixture
def project(tmp_path):
    with ExitStack() as stack:
        yield Project(tmp_path, stack)
