"""Runs at the start of every Python process in a check. It only waits for a test runner to be imported.

The `python_*.py` hooks work on Python 3.6 and later. Each is given `FOLDER`, where they are, and the others get `load`.
They stay out of `sys.modules`, and have no file name: coverage.py would count them as the project's code.
"""

import sys

_FOLDER = FOLDER  # noqa: F821
# For each module: the hook, and its function that is given the module once that is imported.
_WATCHED = {
    "_pytest.config": ("python_pytest", "attach"),
    "unittest.suite": ("python_unittest", "attach"),
    "venv": ("python_venvs", "attach_to_venv"),
    "virtualenv.run.session": ("python_venvs", "attach_to_virtualenv"),
}
_loaded = {}
_sought = set()


def load(name):
    if name not in _loaded:
        module = type(sys)("sealrun_" + name)
        module.FOLDER, module.load = _FOLDER, load
        with open(_FOLDER + "/" + name + ".py", "rb") as file:
            exec(compile(file.read(), "<sealrun>", "exec"), vars(module))
        _loaded[name] = module
    return _loaded[name]


def _call(hook, function, *arguments):
    try:
        getattr(load(hook), function)(*arguments)
    except Exception:
        pass  # the tests run all the same, and leave no report


class _Loader:
    """Stands in for a module's own loader until the module runs."""

    def __init__(self, spec):
        self._spec, self._own = spec, spec.loader

    def __getattr__(self, name):
        return getattr(self._own, name)

    def exec_module(self, module):
        self._spec.loader = module.__loader__ = self._own
        self._own.exec_module(module)
        _call(*_WATCHED[self._spec.name], module)


class SealrunFinder:
    """Finds nothing itself."""

    @classmethod
    def find_spec(cls, name, path=None, target=None):
        if name == "doctest" and sys.argv[:1] == ["-m"] and "__main__" in sys.modules:
            _call("python_unittest", "attach_to_doctest", sys._getframe(1))
        # Another finder may ask all the others in turn, as this one does.
        if name not in _WATCHED or name in _sought or cls not in sys.meta_path:
            return None
        _sought.add(name)
        try:
            later = (each for each in sys.meta_path[sys.meta_path.index(cls) + 1 :] if hasattr(each, "find_spec"))
            spec = next(filter(None, (each.find_spec(name, path, target) for each in later)), None)
        finally:
            _sought.discard(name)
        if spec and hasattr(spec.loader, "exec_module"):
            spec.loader = _Loader(spec)
        return spec

    @classmethod
    def find_module(cls, name, path=None):
        return None

    @classmethod
    def invalidate_caches(cls):
        pass


if not any(getattr(each, "__name__", "") == "SealrunFinder" for each in sys.meta_path):
    sys.meta_path.insert(0, SealrunFinder)
    # A .pth file that came earlier may have imported one.
    for _name in _WATCHED:
        if _name in sys.modules:
            _call(*_WATCHED[_name], sys.modules[_name])
