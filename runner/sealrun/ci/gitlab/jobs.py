"""One job of a pipeline as a `CiJob`."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from sealrun.ci.gitlab import artifacts, scripts, services
from sealrun.ci.gitlab.configuration import seconds
from sealrun.ci.gitlab.documents import Map, flat, text
from sealrun.ci.gitlab.errors import Budget, LimitError, RejectedError, UnsupportedError
from sealrun.ci.gitlab.pipeline import Job
from sealrun.ci.gitlab.variables import reaching
from sealrun.ci.reading import Finished
from sealrun.model.ci import CiJob, Disposition, Ruling, literal


class JobBuilder:
    """Takes the jobs in order, each after those that it waits for."""

    def __init__(self, finished: Mapping[str, Finished], budget: Budget) -> None:
        self._finished = finished
        self._budget = budget
        self._built: dict[tuple[str, str], Job] = {}
        # The files that some job reads; the jobs that may be skipped though nothing failed; and for each job, the
        # jobs that last saved each cache before it ended.
        self._wanted: set[str] = set()
        self._skippable: set[Job] = set()
        self._savers: dict[Job, dict[str, list[Job]]] = {}

    def want(self, names: Iterable[str]) -> None:
        self._wanted.update(names)

    def finish(self, jobs: list[CiJob]) -> list[CiJob]:
        """Adds the steps that save files, now that it is known which are read."""
        done = []
        for built in jobs:
            if job := self._built.get((built.group, built.cell)):
                built = replace(built, steps=(*built.steps, *artifacts.saving_steps(job, self._wanted)))
            done.append(built)
        return done

    def head(self, job: Job) -> CiJob:
        """The fields that script jobs and trigger jobs have in common."""
        self._budget.spend(len(job.waits) // 8)
        waits = [each for each in job.waits if each.starts and (job.has_needs or not each.ruling)]
        condition = artifacts.CONDITIONS.get(job.when, "")
        if job.when == "on_failure" or not self._skippable.isdisjoint(waits):
            self._skippable.add(job)
            # GitLab skips a job whose need was skipped, but a skipped job holds back no later stage.
            if not (job.has_needs and any(each.when == "on_failure" for each in waits)):
                condition = condition or "!failure()"
        return CiJob(
            job.group,
            str(job.definition.place),
            "gitlab",
            cell=job.cell.label,
            matrix=job.cell.values,
            condition=condition,
            needs={each.group: each.group for each in waits} if job.starts else {},
            optional=job.optional,
            ruling=job.ruling,
        )

    def script_job(self, job: Job) -> CiJob:
        built = self.head(job)
        if not job.starts:
            return replace(built, steps=tuple(scripts.script_steps(job)))
        early = [*services.written_images(job), *artifacts.paths(job)]
        awaited = [] if job.ruling else self.dotenv_sources(job, early)
        pending = any(each.group not in self._finished for each in awaited)
        if not pending:
            self.read_dotenv(job, early)
        retries, retried_exits = _retry(job.keys)
        built = replace(
            built,
            steps=tuple(scripts.script_steps(job)),
            variables={name: str(value) for name, value in job.predefined.items()},
            env=({name: literal(value) for name, value in job.expanded.items()},),
            tolerated_exits=job.tolerated_exits,
            retries=retries,
            retried_exits=retried_exits,
            timeout=seconds(job.text(job.keys.get("timeout"))),
            empty=job.expanded.get("GIT_STRATEGY") in ("none", "empty") or job.expanded.get("GIT_CHECKOUT") == "false",
            pending=pending,
        )
        # One that cannot run here gets its saving steps too, which tell a later job that files are missing.
        self._built[job.key] = job
        if job.ruling:
            return built
        try:
            if late := [
                each
                for each in job.sources
                if each.starts and artifacts.has_files(each) and each.key not in self._built
            ]:
                reason = f"it needs the artifacts of `{late[0].cell.title}`, which its trigger does not wait for"
                raise UnsupportedError(job.keys.at("needs"), reason)
            if not pending:
                image = services.image(job, "image", job.keys.get("image"))
                named = {"CI_JOB_IMAGE": image} if image else {}
                built = replace(built, image=image, variables={**built.variables, **named})
                built = replace(built, services=tuple(services.services(job)))
        except LimitError:
            raise
        except UnsupportedError as error:
            job.ruling = Ruling(Disposition.UNSUPPORTED, error.message)
            return replace(built, ruling=job.ruling)
        return self._with_files(job, built)

    def dotenv_sources(self, job: Job, values: list[str]) -> list[Job]:
        """The jobs whose reports may set a variable in these values, which are needed before the job starts."""
        if not reaching(values, job.variables) - job.predefined.keys():
            return []
        if not job.definition.is_trigger and not reaching(values, job.variables) - {*job.predefined, *job.variables}:
            return []
        sources = [each for each in job.sources if not each.ruling and artifacts.dotenv_paths(each)]
        self.want(artifacts.file_name(each, "env") for each in sources)
        return sources

    def read_dotenv(self, job: Job, values: list[str]) -> None:
        for source in self.dotenv_sources(job, values):
            if source.group in self._finished:
                job.receive(artifacts.read_dotenv(source, self._finished[source.group]))

    def _with_files(self, job: Job, built: CiJob) -> CiJob:
        self._budget.spend(len(job.sources))
        sources = [each for each in job.sources if each.starts]
        archives = [*self._caches(job), *((each, "tar") for each in sources if artifacts.has_files(each))]
        reports = [(each, "env") for each in sources if artifacts.dotenv_paths(each)]
        built = replace(built, files=scripts.files(job, has_dotenv=bool(reports)))
        if not archives and not reports:
            return built
        names = [[artifacts.file_name(*each) for each in pairs] for pairs in (archives, reports)]
        self.want([*names[0], *names[1]])
        groups = tuple(dict.fromkeys(each.group for each, _ in [*archives, *reports]))
        return replace(built, steps=(artifacts.restore_step(job, *names), *built.steps), artifacts_from=groups)

    def _caches(self, job: Job) -> list[tuple[Job, str]]:
        """Many pipelines install in one job and count on its cache in the next."""
        savers: dict[str, list[Job]] = {}
        for earlier in job.waits:
            for key, jobs in self._savers.get(earlier, {}).items():
                self._budget.spend(len(jobs))
                both = list(dict.fromkeys([*savers.get(key, ()), *jobs]))
                last = max(each.stage for each in both)
                savers[key] = [each for each in both if each.stage == last]
        caches = list(artifacts.caches(job))
        self._savers[job] = savers | {cache.key: [job] for cache in caches if cache.pushes}
        return [(each, cache.key) for cache in caches if cache.pulls for each in savers.get(cache.key, ())]


def _retry(keys: Map) -> tuple[int, tuple[int, ...]]:
    """How often a failed script runs again, and the exit statuses that this is limited to."""
    given = keys.get("retry")
    rules = given if isinstance(given, Map) else {"max": given}
    if (most := text(rules.get("max")) or "0") not in ("0", "1", "2"):
        raise RejectedError(keys.at("retry"), "`retry` must be 0, 1 or 2")
    exits = tuple(code for code in flat(rules.get("exit_codes")) if type(code) is int)
    causes = flat(rules.get("when")) or ["always"] * (not exits)
    return (int(most), ()) if "always" in causes or "script_failure" in causes else (int(most) * bool(exits), exits)
