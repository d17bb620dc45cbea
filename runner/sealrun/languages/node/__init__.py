"""Node: npm, pnpm, Yarn and Bun."""

from sealrun.languages.base import Stack
from sealrun.languages.node.package import members
from sealrun.languages.node.proposal import VERSIONS, propose
from sealrun.languages.node.scripts import has_tests, kind_of

STACK = Stack("node", ("package.json",), VERSIONS, propose, kind_of, has_tests, members)
