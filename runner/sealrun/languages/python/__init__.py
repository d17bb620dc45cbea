"""Python: uv, Poetry, PDM, Pipenv, requirements files and setuptools."""

from sealrun.languages.base import Stack
from sealrun.languages.python.manifest import members
from sealrun.languages.python.proposal import VERSIONS, propose
from sealrun.languages.python.tests import has_tests
from sealrun.languages.python.tools import kind_of

_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "requirements*.txt", "tox.ini", "pytest.ini")

STACK = Stack("python", _MANIFESTS, VERSIONS, propose, kind_of, has_tests, members)
