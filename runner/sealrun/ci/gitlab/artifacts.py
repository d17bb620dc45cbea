"""Artifacts, dotenv reports and caches: the files that one job leaves for later ones."""

import json
import posixpath
import shlex
import tarfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sealrun.ci.gitlab.documents import Map, flat, text
from sealrun.ci.gitlab.errors import MAX_FILE_BYTES, LimitError
from sealrun.ci.gitlab.patterns import from_glob
from sealrun.ci.gitlab.pipeline import Job
from sealrun.ci.gitlab.variables import Raw
from sealrun.ci.reading import Finished
from sealrun.model import regex as re
from sealrun.model.ci import ARTIFACTS_IN, ARTIFACTS_OUT, STATE, Disposition, JobStep, Ruling, literal
from sealrun.model.keys import digest
from sealrun.model.text import VARIABLE_PATTERN, decode
from sealrun.model.workspace import REPO

DOTENV = f"{STATE}/gitlab-dotenv"
CONDITIONS = {"always": "always()", "on_failure": "failure()"}
_MAX_MEMBERS = 200_000


@dataclass(frozen=True)
class Cache:
    key: str
    keys: Map
    paths: tuple[str, ...]
    pulls: bool
    pushes: bool


def file_name(job: Job, kind: str) -> str:
    """`kind` is `tar` for its artifacts, `env` for its dotenv report, or a cache's key."""
    return f"{digest(*job.key)[:16]}.{kind}"


def paths(job: Job) -> list[str]:
    given = job.keys.map("artifacts").texts("paths")
    pages = job.keys.get("pages")
    if pages or (job.definition.name == "pages" and pages is None):
        given.append(text((pages if isinstance(pages, Map) else job.keys).get("publish")) or "public")
    return given


def has_files(job: Job) -> bool:
    return bool(paths(job) or job.keys.map("artifacts").get("untracked"))


def dotenv_paths(job: Job) -> list[str]:
    return job.keys.map("artifacts").map("reports").texts("dotenv")


def caches(job: Job) -> Iterator[Cache]:
    """The job's caches, without the folders that only save a download."""
    given = [each for each in flat(job.keys.get("cache")) if isinstance(each, Map)]
    downloads = [_relative(value) for name, value in job.expanded.items() if "CACHE" in name.upper()] if given else []
    for keys in given:
        key, policy = keys.get("key") or "default", job.text(keys.get("policy"))
        # Both pipelines of a commit count as one here, so the variables of the ref are left unexpanded.
        name = re.sub(r"\$\{?(CI_COMMIT_REF_\w+)\}?", r"\1", json.dumps(key, sort_keys=True, default=str))
        listed = [_relative(job.text(each)) for each in keys.texts("paths")]
        kept = tuple(each for each in listed if each not in downloads and each.partition("/")[0] != ".cache")
        pushes = policy != "pull" and bool(kept or keys.get("untracked"))
        yield Cache(digest(job.text(name))[:16], keys, kept, policy != "push", pushes)


def restore_step(job: Job, archives: Sequence[str], reports: Sequence[str]) -> JobStep:
    """A file is absent if its job left none, or was not run."""
    lines = [
        f"for file in {' '.join(f'{ARTIFACTS_IN}/*/{name}' for name in names)}; do\n"
        f'  if [ -f "$file" ]; then {command}; fi\ndone'
        for names, command in ((archives, 'tar -xpf "$file"'), (reports, f'cat "$file" >> {DOTENV}'))
        if names
    ]
    return _step(job, "needs", "restore artifacts", "\n".join(lines), "")


def saving_steps(job: Job, wanted: set[str]) -> Iterator[JobStep]:
    """Files are packed only if they are among the `wanted` names, which later jobs read."""
    for cache in caches(job):
        if cache.pushes and (name := file_name(job, cache.key)) in wanted:
            script = _packing(job, cache.keys, cache.paths, name)
            yield _step(job, "cache", "save cache", script, CONDITIONS.get(text(cache.keys.get("when")), ""))
    keys = job.keys.map("artifacts")
    if has_files(job) and (name := file_name(job, "tar")) in wanted:
        script = _packing(job, keys, [job.text(each) for each in paths(job)], name)
        yield _step(job, "artifacts", "save artifacts", script, CONDITIONS.get(text(keys.get("when")), ""))
    if dotenv_paths(job) and (name := file_name(job, "env")) in wanted:
        patterns = _grep([f"{_pattern(job.text(each))}$" for each in dotenv_paths(job)])
        script = (
            f"mkdir -p {ARTIFACTS_OUT}\nfind . -type f | grep -E {patterns} | sort |\n"
            f'  while IFS= read -r file; do tr -d "\\r" < "$file"; echo; done > {ARTIFACTS_OUT}/{name}'
        )
        yield _step(job, "artifacts", "save dotenv report", script, "always()")


def read_artifact(job: Job, finished: Finished, path: str) -> bytes | None:
    """A container wrote the archive, so nothing is taken out of it but one regular file of a bounded size."""
    wanted, place = _relative(path), job.definition.place
    for file in (each for each in finished.artifacts if each.name == file_name(job, "tar")):
        try:
            with tarfile.open(file, "r:") as archive:
                for count, member in enumerate(archive):
                    found = member.isreg() and posixpath.normpath(member.name) == wanted
                    if count > _MAX_MEMBERS or (found and member.size > MAX_FILE_BYTES):
                        raise LimitError(place, f"the artifact {path} is over sealrun's limits on size")
                    if found and (stream := archive.extractfile(member)):
                        return stream.read()
        except (tarfile.TarError, OSError, ValueError):
            return None
    return None


def read_dotenv(job: Job, finished: Finished) -> dict[str, str]:
    found: dict[str, str] = {}
    for file in (each for each in finished.artifacts if each.name == file_name(job, "env")):
        with file.open("rb") as stream:
            lines = decode(stream.read(MAX_FILE_BYTES)).splitlines()
        pairs = (line.split("=", 1) for line in lines if "=" in line and "\0" not in line)
        found |= {name.strip(): Raw(value.strip()) for name, value in pairs}
    return {name: value for name, value in found.items() if re.fullmatch(VARIABLE_PATTERN, name)}


def _step(job: Job, key: str, name: str, script: str, condition: str) -> JobStep:
    ruling = Ruling(Disposition.PROVIDED, "sealrun passes files from job to job")
    source = str(job.keys.at(key))
    return JobStep(source, name, condition=condition, script=literal(script), shell="sh", ruling=ruling)


def _packing(job: Job, keys: Map, globs: Sequence[str], name: str) -> str:
    """It uses only what BusyBox has too, since the image is the project's choice."""
    listings = []
    if globs:
        listings.append(f"find . | grep -E {_grep([f'{_pattern(each)}(/|$)' for each in globs])}")
    if keys.get("untracked"):
        listings.append("git -c core.quotePath=false ls-files --others | sed 's|^|./|'")
    excluded = [f"{_pattern(job.text(each))}$" for each in keys.texts("exclude")]
    listed = f"{STATE}/gitlab-files"
    return (
        f"mkdir -p {ARTIFACTS_OUT}\n"
        f"{{ {' || :; '.join(listings)} || :; }} | grep -vE {_grep(['^[.]$', *excluded])} | sort -u > {listed}\n"
        f"if [ -s {listed} ]; then tar -cf {ARTIFACTS_OUT}/{name} --no-recursion -T {listed}; fi"
    )


def _relative(path: str) -> str:
    return posixpath.normpath(path.removeprefix(f"{REPO}/") if path != REPO else ".") if path else "/"


def _pattern(glob: str) -> str:
    """A regular expression for the glob, to match the lines that `find .` prints."""
    glob = _relative(glob)
    if glob == "." or glob.rpartition("/")[2] == "**":
        return r"^\./" + from_glob(glob[:-2]) + ".*"
    return r"^\./" + from_glob(glob)


def _grep(patterns: Sequence[str]) -> str:
    return " ".join(f"-e {shlex.quote(each.replace(chr(10), '.'))}" for each in patterns)
