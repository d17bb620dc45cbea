"""The cache actions. They do nothing unless handovers.py has marked the step."""

from sealrun.ci.actions.use import UnsupportedError, Use
from sealrun.model.ci import RESTORES_CACHE, SAVES_CACHE


def restore(use: Use) -> None:
    required = use.flag("fail-on-cache-miss")
    if not use[RESTORES_CACHE]:
        if required:
            raise UnsupportedError("it has `fail-on-cache-miss`, and no job that it needs saves that cache")
        return
    use.reason = "sealrun brings the cache of an earlier job"
    use.reads_artifacts, use.gates = True, required
    del use.outputs["cache-hit"], use.outputs["cache-matched-key"]
    # Unless its key belongs to this run, an earlier run may have left the cache on GitHub.
    if_missing = "miss" if not required else "fail" if use[RESTORES_CACHE] == "only" else "lacking"
    keys = (use["key"], *use.lines("restore-keys"))
    use.call("caches", "restore_cache", _paths(use), if_missing, use["lookup-only"].lower(), *keys)


def save(use: Use) -> None:
    if use[SAVES_CACHE]:
        use.reason = "sealrun hands the cache to later jobs"
        use.call("caches", "save_cache", _paths(use), use["key"])


def restore_and_save(use: Use) -> None:
    restore(use)
    if use[SAVES_CACHE]:
        use.reason = "sealrun hands the cache from job to job"
        use.call_at_end("caches", "save_cache", _paths(use), use["key"])


def _paths(use: Use) -> str:
    return "\n".join(use.lines("path"))
