"""What adds steps to a plan once the projects' own checks are in it, in order."""

from runner.stacks.measures import with_measures
from runner.stacks.scene import Extension
from runner.stacks.security import add_security
from runner.stacks.stock import add_stock_tools

EXTENSIONS: tuple[Extension, ...] = (add_stock_tools, add_security, with_measures)
