"""Python: uv, Poetry, PDM, Pipenv, requirements files and setuptools."""

from runner.stacks.base import Stack
from runner.stacks.python.manifest import members
from runner.stacks.python.proposal import VERSIONS, propose
from runner.stacks.python.tests import has_tests
from runner.stacks.python.tools import kind_of

_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "requirements*.txt", "tox.ini", "pytest.ini")

STACK = Stack("python", _MANIFESTS, VERSIONS, propose, kind_of, has_tests, members)
