"""What adds steps to a plan once the projects' own checks are in it, in order."""

from sealrun.checks.measures import with_measures
from sealrun.checks.runtime.extension import add_runtime
from sealrun.checks.security.planning import add_security
from sealrun.checks.usual_tools import add_stock_tools
from sealrun.planning.applications import prepare_applications
from sealrun.planning.context import Extension
from sealrun.planning.services import add_services
from sealrun.planning.unchecked import add_unchecked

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
