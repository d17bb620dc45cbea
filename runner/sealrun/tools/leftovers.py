"""The files that a check may leave behind without changing what a later step does.

Each is a cache or a log that its tool makes again, or is sealrun's own. A report, such as one of coverage, is not
among them, since a later step may read it.
"""

from sealrun.model.ci import STATE
from sealrun.model.reported_tests import REPORT_FOLDER, REPORTER_FOLDER
from sealrun.model.workspace import HOME, SYSTEM

_ANYWHERE = (
    r"__pycache__|\.(?:pytest|mypy|ruff)_cache|\.import_linter_cache|\.hypothesis",
    r"\.(?:eslint|stylelint|cspell)cache|node_modules/\.(?:cache|vite|vite-temp|vitest)",
)
_IN_HOME = (r"\.cache|\.config/go/telemetry|\.local/state|\.npm|\.cargo/\.(?:package-cache.*|global-cache)",)
_IN_TMP = (
    r"\.sealrun-.*|\.runtime|pytest-of-.*|hsperfdata_.*|jansi-.*|uv-\w+\.lock",
    r"node-compile-cache|v8-compile-cache.*|jest_.*|tsx-.*|yarn--.*|golangci-lint\.lock",
)
_OWN = (f"{STATE}/(?:scripts|step|hashed)", REPORT_FOLDER, REPORTER_FOLDER, f"{SYSTEM}/ready")
# A regular expression for absolute paths. All that is below a folder goes with it.
HARMLESS = "|".join(
    f"{folder}(?:{'|'.join(names)})"
    for folder, names in ((".*/", _ANYWHERE), (f"{HOME}/", _IN_HOME), ("/tmp/", _IN_TMP), ("", _OWN))
)
