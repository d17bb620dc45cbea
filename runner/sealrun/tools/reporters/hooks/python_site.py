"""As `sitecustomize` on PYTHONPATH: does what python.pth does, and then makes way for the environment's own."""

import sys

_here = __file__.rpartition("/")[0]
sys.path[:] = [each for each in sys.path if each != _here]
with open(_here + "/../python.pth", "rb") as _file:
    exec(_file.read())
del sys.modules[__name__]
__import__(__name__)
