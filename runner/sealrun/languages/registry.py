"""The stacks that sealrun knows. A new one is a module, a folder under `images/` and a line here."""

from sealrun.languages import node, python
from sealrun.languages.go import project as go
from sealrun.languages.ruby import project as ruby
from sealrun.languages.rust import project as rust

STACKS = (python.STACK, node.STACK, rust.STACK, go.STACK, ruby.STACK)
