"""Node: npm, pnpm, Yarn and Bun."""

from runner.stacks.base import Stack
from runner.stacks.node.package import members
from runner.stacks.node.proposal import VERSIONS, propose
from runner.stacks.node.scripts import has_tests, kind_of

STACK = Stack("node", ("package.json",), VERSIONS, propose, kind_of, has_tests, members)
