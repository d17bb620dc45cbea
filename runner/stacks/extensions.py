"""What adds steps to a plan once the projects' own checks are in it, in order."""

from runner.stacks.measures import with_measures
from runner.stacks.scene import Extension

EXTENSIONS: tuple[Extension, ...] = (with_measures,)
