"""How many jobs run at once."""

import threading

from runner.model.run import Platform


class Slots(threading.Semaphore):
    def __init__(self, platform: Platform) -> None:
        # One more than the cores, since a step spends part of its time waiting for the engine.
        super().__init__(platform.cpus + 1)
