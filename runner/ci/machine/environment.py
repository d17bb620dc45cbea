"""What makes a sandbox, with its read-only root and no root user, work like a hosted runner."""

from collections.abc import Mapping
from dataclasses import dataclass

from runner.ci.machine.images import action_node
from runner.model.ci import STATE
from runner.model.plan import ImageSpec

FOLDER = f"{STATE}/machine"


@dataclass(frozen=True)
class Machine:
    env: Mapping[str, str]
    # Added for a step with no network.
    offline_env: Mapping[str, str]
    # Folders ahead of the image's own, and after them.
    path: tuple[str, ...]
    fallback_path: tuple[str, ...]
    # By absolute path. `#!` makes one executable.
    files: Mapping[str, bytes]
    # For `sh`, before the first step and after the last.
    start: str
    end: str
    action_node: str

    def node(self, runtime: str) -> str:
        """The program that runs a JavaScript action. One Node serves every runtime."""
        return self.action_node


def machine_for(image: ImageSpec) -> Machine:
    node = action_node(image.toolchains)
    return Machine({}, {}, (), (), {}, "true", "true", f"/opt/{node.name}/bin/node" if node else "node")
