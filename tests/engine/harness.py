"""An engine with the base image and a small snapshot, for the contract's tests."""

from sealrun.engine.protocol import Job, Sidecar
from sealrun.model.plan import ImageSpec
from sealrun.source import archive
from tests.engines import quiet

FILES = {"a.txt": "one", "dir/b.txt": "two", "dir/deep/c.txt": "three", ".hidden": "four", "odd *\nname": "five"}


class Harness:
    def __init__(self, engine):
        self.engine = engine
        self.image = engine.image(ImageSpec(), quiet)
        self.tree = self.put(FILES)

    def put(self, files):
        folders = [archive.folder(name, 0) for name in ("home", "repo", "repo/dir", "repo/dir/deep")]
        members = [archive.file(f"repo/{name}", text.encode(), 0) for name, text in files.items()]
        return self.engine.put([*folders, *members, archive.END])

    def run(self, command, *layers, **settings):
        log = bytearray()
        outcome = self.engine.run(
            Job(self.image, command, layers or (self.tree,), tracked=self.tree, **settings), log.extend
        )
        self.log = bytes(log)
        return outcome

    def output(self, command, *layers, **settings):
        assert self.run(command, *layers, **settings).succeeded, self.log
        return self.log.decode().strip()

    def enforces(self, limit):
        return limit not in self.engine.prepare(quiet).unenforced_limits


def sidecar(harness, name, script, **settings):
    return Sidecar((name, f"{name}.test"), harness.image, ("sh", "-c"), (script,), **settings)
