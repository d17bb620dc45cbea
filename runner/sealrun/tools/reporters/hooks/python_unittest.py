"""Listens to the result that the outermost unittest suite runs with. Django's runner and nose2 run such suites too."""

import sys

_OUTCOMES = {
    "addSuccess": "passed",
    "addError": "failed",
    "addFailure": "failed",
    "addUnexpectedSuccess": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
}
_ABSENT = object()


def _reports():
    # Most processes that import unittest run no test.
    return load("python_report")  # noqa: F821


class _Listener:
    def __init__(self, report, result):
        self._report = report
        self._result = result
        # By id: the test, its own outcome, and those of its subtests.
        self._open = {}
        self._replaced = {}

    def listen(self):
        for name in (*_OUTCOMES, "addSubTest", "stopTest"):
            if hasattr(self._result, name):
                self._replaced[name] = vars(self._result).get(name, _ABSENT)
                setattr(self._result, name, self._listening(name, getattr(self._result, name)))

    def end(self, finished):
        try:
            for name, own in self._replaced.items():
                if own is _ABSENT:
                    delattr(self._result, name)
                else:
                    setattr(self._result, name, own)
            for key in list(self._open):
                self._close(key)
        except Exception:
            finished = False
        self._report.end(finished)

    def _listening(self, name, method):
        def listening(test, *arguments, **options):
            try:
                self._note(name, test, (*arguments, *options.values()))
            except Exception:
                self._report.broken = True
            return method(test, *arguments, **options)

        return listening

    def _note(self, event, test, arguments):
        is_subtest = type(test).__name__ == "_SubTest"
        test = test.test_case if is_subtest else test
        key = test.id() if hasattr(test, "id") else str(test)
        if event == "stopTest":
            self._close(key)
            return
        state = self._open.setdefault(key, [test, None, set()])
        if event == "addSubTest":
            state[2].add("passed" if arguments[1] is None else "failed")
        elif is_subtest:
            state[2].add(_OUTCOMES[event])
        else:
            state[1] = _reports().worst(state[1], _OUTCOMES[event])

    def _close(self, key):
        if key not in self._open:
            return
        test, outcome, subtests = self._open.pop(key)
        # A test with a skipped subtest gets no outcome of its own.
        outcome = "failed" if "failed" in subtests else outcome or ("passed" if "passed" in subtests else "skipped")
        name, path = _source_of(test)
        main = getattr(sys.modules.get("__main__"), "__file__", None)
        if key.startswith("__main__.") and main:  # each file that runs its own tests has this name
            key = _reports().short_path(_reports().os.path.abspath(main)) + ":" + key[len("__main__.") :]
        self._report.add(key, outcome, name, path)


def _source_of(test):
    """Its name and file. A test that a class inherits is in the file of the class that defines it."""
    name = getattr(test, "_testMethodName", "")
    if hasattr(test, "_dt_test"):
        return "", test._dt_test.filename or ""
    owner = next((each for each in type(test).__mro__ if name in vars(each)), type(test))
    if owner.__module__.partition(".")[0] in ("unittest", "nose2"):
        return "", ""
    return name, (getattr(sys.modules.get(owner.__module__), "__file__", "") or "").rpartition("/site-packages/")[2]


def attach(module):
    """`module` is `unittest.suite`."""
    own = {(module.BaseTestSuite, "__call__"): None, (module.TestSuite, "run"): None}
    own = {(owner, name): vars(owner)[name] for owner, name in own}

    def swap(old, new):
        for owner, name in own:
            if vars(owner).get(name) is old[owner, name]:
                setattr(owner, name, new[owner, name])

    def reporting(method):
        def run(self, *arguments, **options):
            listener = _start(arguments[0] if arguments else options.get("result"))
            if listener is None:
                return method(self, *arguments, **options)
            swap(ours, own)  # inner suites add no frame to the stack
            finished = False
            try:
                result = method(self, *arguments, **options)
                finished = True
                return result
            finally:
                swap(own, ours)
                listener.end(finished)

        run.__name__, run.__wrapped__ = method.__name__, method
        return run

    ours = {key: reporting(method) for key, method in own.items()}
    swap(own, ours)


def _start(result):
    report = None
    try:
        # `TestSuite.debug` has a result that takes no outcome.
        report = _reports().start("unittest") if hasattr(result, "addSuccess") else None
        if report:
            listener = _Listener(report, result)
            listener.listen()
            return listener
    except Exception:
        if report:
            report.end(False)
    return None


def attach_to_doctest(frame):
    """`python -m doctest` runs the module as `__main__`, which keeps the totals of each docstring in `master`."""
    while frame and frame.f_code.co_name not in ("_get_module_details", "<module>"):
        frame = frame.f_back
    if not frame or frame.f_locals.get("mod_name") != "doctest":
        return
    import atexit

    report, main = _reports().start("unittest"), vars(sys.modules["__main__"])

    def end():
        master = main.get("master")
        totals = getattr(master, "_stats", None) or getattr(master, "_name2ft", {})
        for name, (failed, tried, *skipped) in totals.items():
            if tried:
                report.add(name, "failed" if failed else "skipped" if skipped == [tried] else "passed")
        report.end()

    if report:
        atexit.register(end)
