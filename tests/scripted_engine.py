"""An engine that starts no container. A test says how each command ends, and reads back what ran and in what order.

A command is known by the name after `step-` in its text, so a check's command can be just `step-build`. Commands
with no such name are sealrun's own, and succeed.
"""

import itertools
import os
import re
import threading

from sealrun.engine.protocol import Files, Image, Layer, Outcome
from sealrun.model.errors import InterruptError
from sealrun.model.run import Platform
from sealrun.model.version import VERSION

# A test that waits this long has failed.
PATIENCE = 60


class ScriptedEngine:
    def __init__(self, cpus=8):
        # By name: what each run does in turn, the last one repeating. An exit code, an exception to raise, or a
        # function that takes the log and returns an exit code. A name that is missing exits 0.
        self.script = {}
        # ("start" or "end", name), in order.
        self.events = []
        # By name: the names of the commands whose workspace it started from.
        self.saw = {}
        self.connections = 0
        self.architecture = "x86_64"
        self._cpus = cpus
        self._numbers = itertools.count()
        self._published = []
        self._cancelled = threading.Event()

    def connect(self, *_):
        self.connections += 1
        self._cancelled.clear()
        return self

    @property
    def started(self):
        return [name for event, name in self.events if event == "start"]

    def ended_before(self, earlier, later):
        return self.events.index(("end", earlier)) < self.events.index(("start", later))

    def until_cancelled(self, _log):
        assert self._cancelled.wait(PATIENCE)
        raise InterruptError

    def execute(self, text, layers, log):
        """The exit code, and the names of the commands that the workspace has seen afterwards."""
        if self.cancelled:
            raise InterruptError
        history = tuple(name for layer in layers for name in layer.parts[1:])
        if not (found := re.search(r"step-(\w+)", text)):
            return 0, history
        name = found[1]
        actions = self.script.get(name, [0])
        action = actions[min(self.started.count(name), len(actions) - 1)]
        self.saw[name] = history
        self.events.append(("start", name))
        try:
            if isinstance(action, Exception):
                raise action
            return action(log) if callable(action) else action, (*history, name)
        finally:
            self.events.append(("end", name))

    def layer(self, history=()):
        return Layer((f"layer-{next(self._numbers)}", *history))

    def prepare(self, progress):
        return Platform(VERSION, "scripted", self.architecture, self._cpus)

    def image(self, spec, progress, *, granted=False):
        return Image(f"sealrun/{spec}", f"id of {spec}")

    def can_watch(self, image):
        return False

    def put(self, archive):
        for _ in archive:
            pass
        return self.layer()

    def run(self, job, log):
        code, history = self.execute(job.command, job.layers, log)
        return Outcome(code, 0.0, layer=self.layer(history) if job.keep else None)

    def open(self, job):
        return ScriptedSandbox(self, job)

    def read(self, layers, patterns, most):
        return Files({})

    def publish(self, layer, key):
        self._published.insert(0, (key, layer))

    def find(self, repository, scopes, *, key="", family=""):
        fitting = (
            layer
            for each, layer in self._published
            if each.repository == repository and each.scope in scopes
            if (each.key == key if key else each.family == family)
        )
        return next(fitting, None)

    def entries(self, *, quick=False):
        return []

    def reap(self, *, quick=False):
        pass

    @property
    def cancelled(self):
        return self._cancelled.is_set()

    def cancel(self):
        self._cancelled.set()

    def close(self):
        pass


class ScriptedSandbox:
    services = ()
    containers = None
    alive = True

    def __init__(self, engine, job):
        self._engine = engine
        self._layers = job.layers

    def run(self, command, log):
        scripts = (os.fsdecode(content) for path, content in command.give.items() if "/scripts/" in path)
        code, history = self._engine.execute("\n".join(scripts), self._layers, log)
        self._layers = (self._engine.layer(history),)
        return Outcome(code, 0.0), Files({})

    def begin_watch(self):
        pass

    def opened(self, *, leftovers=False):
        return None

    def finish(self, *, keep):
        return Outcome(0, 0.0, layer=self._layers[0] if keep else None)

    def close(self):
        pass
