"""Lets test runners write reports while a sealrun check asks for them, and then makes way for any other sitecustomize.

It imports nothing that Python has not loaded already, and leaves no module behind.
"""

import os
import sys

_FOLDER = "/sealrun/home/.reporters"
_files = sys.modules["_frozen_importlib_external"]

if os.access(_FOLDER + "/python.on", os.F_OK):
    try:
        with open(_FOLDER + "/python_start.py", "rb") as _file:  # noqa: PTH123
            exec(compile(_file.read(), "<sealrun>", "exec"), {"FOLDER": _FOLDER})
    except Exception:
        pass  # the tests run all the same

_here = __file__.rpartition("/")[0]
_next = _files.PathFinder.find_spec(__name__, sys.path[sys.path.index(_here) + 1 :] if _here in sys.path else [])
if _next is None or _next.origin == __file__:
    raise ModuleNotFoundError("No module named 'sitecustomize'", name=__name__)
sys.modules["_frozen_importlib"]._load_unlocked(_next)
