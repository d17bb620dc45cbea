"""The stacks that sealrun knows. A new one is a module, a folder under `images/` and a line here."""

from runner.stacks import go, node, python, ruby, rust

STACKS = (python.STACK, node.STACK, rust.STACK, go.STACK, ruby.STACK)
