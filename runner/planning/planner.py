"""From a tree and its configuration to a plan."""

from runner.config.schema import Config
from runner.model.plan import Plan
from runner.planning.defaults import CiFacts, Matrix, default_plan
from runner.planning.settings import finish_plan
from runner.source.tree import Tree
from runner.stacks.scene import Scene, Wishes


def make_plan(
    tree: Tree, config: Config, config_file: str = "", matrix: Matrix | None = None, wishes: Wishes | None = None
) -> Plan:
    scene = Scene(tree, config, config_file or ".sealrun.yml", wishes or Wishes())
    return finish_plan(default_plan(scene, matrix or {}, CiFacts()), scene)
