"""What adds steps to a plan once the projects' own checks are in it, in order."""

from runner.stacks.measures import with_measures
from runner.stacks.runtime import add_runtime
from runner.stacks.scene import Extension
from runner.stacks.security import add_security
from runner.stacks.services import add_services
from runner.stacks.stock import add_stock_tools

# Services come last, since any step may get them.
EXTENSIONS: tuple[Extension, ...] = (add_stock_tools, add_security, add_runtime, with_measures, add_services)
