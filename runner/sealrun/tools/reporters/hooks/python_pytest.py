"""A plug-in that every pytest gets, whatever its options say of loading plug-ins."""

import functools
import os

reports = load("python_report")  # noqa: F821


class _Try:
    """One try of a test, from its set-up to its teardown."""

    def __init__(self, report):
        self.report = report
        self.outcome = None
        self.subtest_failed = False


class Plugin:
    def __init__(self):
        self._report = None
        self._root = ""
        self._tries = {}

    def pytest_sessionstart(self, session):
        config = session.config
        # The controller of xdist gets all that its workers report.
        if not (hasattr(config, "workerinput") or hasattr(config, "slaveinput")):
            self._root = str(getattr(config, "rootpath", None) or config.rootdir)
            self._report = reports.start("pytest")

    def pytest_collectreport(self, report):
        if report.outcome != "passed":
            self._guarded(self._add, report, "skipped" if report.outcome == "skipped" else "failed")

    def pytest_runtest_logreport(self, report):
        self._guarded(self._note, report)

    def pytest_sessionfinish(self):
        for key in list(self._tries):
            self._guarded(self._close, key)
        if self._report:
            self._report.end()
            self._report = None

    def _guarded(self, action, *arguments):
        if self._report:
            try:
                action(*arguments)
            except Exception:
                self._report.broken = True

    def _note(self, report):
        key = (report.nodeid, id(getattr(report, "node", None)))
        if report.when == "setup" or key not in self._tries:
            self._tries[key] = _Try(report)
        current, outcome = self._tries[key], report.outcome
        if outcome not in ("passed", "failed", "skipped"):  # a plug-in will try it again
            self._tries[key] = _Try(report)
            return
        if type(report).__name__.lower() == "subtestreport":
            current.subtest_failed = current.subtest_failed or outcome == "failed"
        elif outcome != "passed":
            current.outcome = reports.worst(current.outcome, outcome)
        elif report.when == "call":
            # A test that is allowed to fail proves nothing by passing.
            current.outcome = reports.worst(current.outcome, "skipped" if hasattr(report, "wasxfail") else outcome)
        if report.when not in ("setup", "call"):
            self._close(key)

    def _close(self, key):
        ended = self._tries.pop(key)
        outcome = "failed" if ended.subtest_failed else ended.outcome
        if outcome:
            self._add(ended.report, outcome)

    def _add(self, report, outcome):
        """A node's id starts at pytest's root folder, which a new settings file can move. Ours do not."""
        file, separator, rest = report.nodeid.partition("::")
        location = getattr(report, "location", None)
        defined_in = os.path.normpath(os.path.join(self._root, location[0] if location else file))
        collected_in = os.path.normpath(os.path.join(self._root, file))
        # For a file outside the root folder, the id has only the end of its path.
        if not file or defined_in.endswith("/" + file):
            collected_in = defined_in
        test = reports.short_path(collected_in) + separator + rest
        name = rest.partition("[")[0].rpartition("::")[2].partition("@")[0]
        inherited_from_a_library = "/site-packages/" in defined_in or "/lib/python" in defined_in
        path = collected_in if inherited_from_a_library else defined_in
        self._report.add(test, outcome, name, path.rpartition("/site-packages/")[2])


def attach(module):
    """`module` is `_pytest.config`."""
    # Some projects end the process from a hook of their own, once the session is over.
    for name in ("pytest_sessionstart", "pytest_sessionfinish"):
        module.hookimpl(tryfirst=True)(getattr(Plugin, name))
    get_config = module.get_config

    @functools.wraps(get_config)
    def with_plugin(*arguments, **options):
        config = get_config(*arguments, **options)
        try:
            config.pluginmanager.register(Plugin(), "sealrun")
        except Exception:
            pass
        return config

    module.get_config = with_plugin
