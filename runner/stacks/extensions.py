"""What adds steps to a plan once the projects' own checks are in it, in order."""

from runner.stacks.applications import prepare_applications
from runner.stacks.measures import with_measures
from runner.stacks.runtime import add_runtime
from runner.stacks.scene import Extension
from runner.stacks.security import add_security
from runner.stacks.services import add_services
from runner.stacks.stock import add_stock_tools
from runner.stacks.unchecked import add_unchecked

# Services come after every step that may get them.
EXTENSIONS: tuple[Extension, ...] = (
    add_stock_tools,
    add_security,
    add_runtime,
    prepare_applications,
    with_measures,
    add_services,
    add_unchecked,
)
