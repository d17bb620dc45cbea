"""A job's steps in order: their conditions, their outcomes, and the composite actions that hold more."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from sealrun.ci.expressions import UNKNOWN, ExpressionError, Partial, Scope, holds, interpolate, truthy
from sealrun.ci.interpreter.state import Frame, JobState, NotKnownError
from sealrun.ci.interpreter.tasks import BASH, TaskMaker, action_context
from sealrun.ci.provision import Provision
from sealrun.ci.reading import Fetch
from sealrun.model import regex as re
from sealrun.model.ci import (
    CONDITION_FALSE,
    RESTORES_CACHE,
    SAVES_CACHE,
    Alternative,
    CiJob,
    Disposition,
    Form,
    JobStep,
    Ruling,
)
from sealrun.model.tasks import FAILURE, FILES_NOT_MADE, SKIPPED, SUCCESS, Done, Place, Task, positioned
from sealrun.source.tree import Tree

_UNKNOWN = Done(None, None)
_CAN_FAIL = re.compile(r"\b(exit|test|false|setFailed|assert)\b|\[ |\(\(")


class StepWalker:
    def __init__(self, state: JobState, tree: Tree, fetch: Fetch, *, keep_going: bool) -> None:
        self.top = Frame(state.job.contexts.get("inputs", {}), optional=state.job.optional)
        self._state = state
        self._performer = state.performer
        self._tasks = TaskMaker(state, tree, fetch)
        self._tree = tree
        self._keep_going = keep_going
        # By position: what an action saved for its later stages.
        self._saved: dict[str, dict[str, str]] = {}
        self._clean_ups: list[Callable[[], None]] = []
        # A step that the rest cannot do without has not run.
        self._stopped = False
        # A step was left out, or sealrun could not run it to its end.
        self._left_out = False

    def run(self, *, conditional: bool, doubt: str) -> str | None:
        """The job's result."""
        self.top.conditional, self.top.doubt = conditional, doubt
        self._pre_stages(self._state.job.steps, self.top, "")
        self._steps(self._state.job.steps, self.top, "")
        for clean_up in reversed(self._clean_ups):
            clean_up()
        return None if self.top.in_doubt else self.top.status

    def _pre_stages(self, steps: Sequence[JobStep], frame: Frame, inside: str) -> None:
        for number, step in enumerate(steps, 1):
            position = f"{inside}{number}"
            if not step.action or step.ruling:
                continue
            # GitHub runs no `pre` of a local action, which is not checked out yet.
            if step.action.pre and not step.uses.startswith("./"):
                self._stage("pre", step, position, frame)
            if not any(each.action and each.action.pre for _, each in positioned(step.action.steps)):
                continue
            try:
                scope = self._state.scope(frame, position, step.env, hashes=False)
                env = {**frame.env, **self._state.values(step.env, scope)}
                inner = Frame(self._tasks.inputs(step, scope), env, action_context(step), optional=frame.optional)
            except ExpressionError:
                continue  # as in `_stage`
            self._pre_stages(step.action.steps, inner, f"{position}.")

    def _steps(self, steps: Sequence[JobStep], frame: Frame, inside: str) -> None:
        for number, step in enumerate(steps, 1):
            place = Place(f"{inside}{number}", step.source, step.name, frame.optional, frame.conditional)
            try:
                place, done = self._step(step, place, frame)
            except ExpressionError as error:
                done = self._performer.perform(_failing(place, f"An expression has an error: {error}"))
                self._inside(step, place, partial(self._performer.block, failed=True))
            self._record(step, place, frame, done)

    def _step(self, step: JobStep, place: Place, frame: Frame) -> tuple[Place, Done]:
        state = self._state
        try:
            alternative = self._alternative(step, place, frame)
        except ExpressionError:
            alternative = None  # if the condition itself has the error, it shows below
        if alternative:
            step, frame = replace(step, ruling=alternative.ruling or step.ruling), frame.under(alternative)
        hashes = step.form is not Form.TABLE or SAVES_CACHE in step.inputs or RESTORES_CACHE in step.inputs
        scope = state.scope(frame, place.position, step.env, hashes=hashes)
        tolerated = interpolate(step.continue_on_error, scope)
        place = replace(place, maybe_optional=tolerated is UNKNOWN or frame.maybe_optional)
        tolerated = tolerated is not UNKNOWN and truthy(tolerated) and tolerated != "false"
        name = state.shown(step.name, scope)
        place = replace(place, name=name, optional=frame.optional or tolerated, tolerated=tolerated)
        starts, blocked = self._starts(step, place, frame, alternative)
        if starts is False and not blocked:
            ruling = Ruling(Disposition.NOT_GATING, f"{CONDITION_FALSE}: {step.condition.strip()}")
            self._all(step, place, partial(self._performer.rule, ruling=ruling))
            return place, Done(SKIPPED)
        if step.ruling and step.ruling.disposition is not Disposition.PROVIDED:
            self._all(step, place, partial(self._performer.rule, ruling=step.ruling))
            return place, self._without_running(step.ruling, place)
        if blocked or self._stopped or (starts is None and not state.planning):
            self._all(step, place, partial(self._performer.block, failed=blocked))
            return place, Done(SKIPPED) if blocked and not frame.in_doubt else Done(SKIPPED, None)
        place = replace(place, conditional=place.conditional or starts is None)
        try:
            return place, self._perform(step, place, frame, scope)
        except NotKnownError:
            self._all(step, place, partial(self._performer.block, failed=False))
            return place, Done(SKIPPED, None)

    def _alternative(self, step: JobStep, place: Place, frame: Frame) -> Alternative | None:
        """The first that keeps the step from being skipped, if it would be."""

        def is_skipped(alternative: Alternative | None) -> bool:
            return self._starts(step, place, frame, alternative) == (False, False)

        if not step.alternatives or not is_skipped(None):
            return None
        return next((each for each in step.alternatives if not is_skipped(each)), None)

    def _starts(
        self, step: JobStep, place: Place, frame: Frame, alternative: Alternative | None
    ) -> tuple[bool | None, bool]:
        """Whether the condition holds, and whether an earlier failure is what stops the step."""
        assumed = alternative.values if alternative else {}
        scope = self._state.scope(replace(frame, assumed={**frame.assumed, **assumed}), place.position, step.env)

        def holds_after(status: str) -> bool | None:
            found = holds(step.condition, replace(scope, status=status))
            return found is not False if None in assumed.values() else found

        starts = holds_after(frame.status)
        if frame.status == SUCCESS:
            return starts, False
        otherwise = holds_after(SUCCESS)
        if starts is False and otherwise is not False:
            return (otherwise, False) if self._keep_going else (False, True)
        # A step that is only for a failure does not run where none is known.
        return False if frame.in_doubt and otherwise is False else starts, False

    def _perform(self, step: JobStep, place: Place, frame: Frame, scope: Scope) -> Done:
        if step.form is Form.COMPOSITE:
            return self._composite(step, place, frame, scope)
        if step.form is Form.TABLE:
            return self._provided(step, place, frame, scope)
        if step.form is Form.SCRIPT:
            return self._run(self._tasks.script(step, place, frame, scope))
        if step.form is Form.LATE:
            return self._late(step, place, frame, scope)
        done = self._run(self._tasks.action(step, place, frame, scope, "main", self._saved.get(place.position, {})))
        self._saved.setdefault(place.position, {}).update(done.state)
        if step.action and step.action.post:
            self._clean_ups.append(partial(self._stage, "post", step, place.position, frame, place.tolerated))
        return done

    def _late(self, step: JobStep, place: Place, frame: Frame, scope: Scope) -> Done:
        """The action's own steps are in no plan. They take their places under the one that finds it."""
        # This loads the GitHub reader, which would add about 50 ms to a plan that has no workflow.
        from sealrun.ci.github.late import late_action

        found = self._run(replace(self._tasks.script(step, place, frame, scope), shown=step.uses))
        if found.outcome != SUCCESS or found.outputs is None:
            return found
        made = late_action(step, found.outputs, self._tree, self._state.job.contexts)
        inner = replace(place, position=f"{place.position}.0")
        if made.ruling:
            self._performer.rule(inner, made.ruling)
            return self._without_running(made.ruling, inner)
        return self._perform(made, inner, frame, self._state.scope(frame, place.position, made.env))

    def _run(self, task: Task) -> Done:
        done = self._performer.perform(task)
        self._state.absorb(done)
        self._stopped = self._stopped or done.blocks
        self._left_out |= task.is_check and not self._state.planning and None in (done.outcome, done.outputs)
        return done

    def _provided(self, step: JobStep, place: Place, frame: Frame, scope: Scope) -> Done:
        provision = self._tasks.provision(step, scope)
        if provision.ruling.disposition is not Disposition.PROVIDED:
            self._performer.rule(place, provision.ruling, provision.toolchains)
            self._stopped = self._stopped or provision.blocks
            done = self._without_running(provision.ruling, place)
            return (
                replace(done, outputs=None)
                if provision.measures and _outputs_can_fail_job(step, self._state.job)
                else done
            )
        done = Done()
        if provision.script or not provision.command:
            script = provision.script and f"left_out={'true' * self._left_out}\n{provision.script}"
            done = self._run(self._tasks.set_up(step, place, frame, scope, replace(provision, script=script)))
        if self._left_out and "sealrun-excused" in (done.outputs or {}):
            self._performer.rule(place, excused := Ruling(Disposition.ELSEWHERE, FILES_NOT_MADE))
            return self._without_running(excused, place)
        if done.blocks:
            if provision.command:
                self._performer.block(place, failed=False)
            return done
        if provision.post:
            self._clean_ups.append(partial(self._provided_post, step, place, frame, provision))
        if provision.command and done.outcome != SUCCESS:
            self._performer.block(place, failed=True)
        elif provision.command:
            scope = self._state.scope(frame, place.position, step.env, hashes=False)
            checked = self._run(self._tasks.check(step, place, frame, scope, provision))
            both = None if done.outputs is None or checked.outputs is None else {**done.outputs, **checked.outputs}
            done = replace(checked, outputs=both)
        if done.outputs is None:
            return replace(done, outputs=Partial(provision.outputs))
        return replace(done, outputs={**provision.outputs, **done.outputs})

    def _provided_post(self, step: JobStep, place: Place, frame: Frame, provision: Provision) -> None:
        if self._stopped or (self.top.status != SUCCESS and not self._keep_going):
            return
        scope = self._state.scope(frame, place.position, step.env, hashes=False)
        place = replace(place, position=f"{place.position}.post", name=f"post {place.name}")
        place = replace(place, optional=False, maybe_optional=False, tolerated=False) if provision.post_gates else place
        post = Provision(provision.ruling, script=provision.post, gates=provision.post_gates)
        done = self._run(self._tasks.set_up(step, place, frame, scope, post))
        self._record(replace(step, id=""), place, self.top, done)

    def _composite(self, step: JobStep, place: Place, frame: Frame, scope: Scope) -> Done:
        assert step.action
        state = self._state
        inner = Frame(
            self._tasks.inputs(step, scope),
            {**frame.env, **state.values(step.env, scope)},
            action_context(step),
            optional=place.optional,
            conditional=place.conditional,
            maybe_optional=place.maybe_optional,
            timeout=self._tasks.timeout(step, frame, scope),
            empty_secrets=(*frame.empty_secrets, *state.empty_secrets(step, place.position)),
            assumed=frame.assumed,
            doubt=frame.doubt,
        )
        self._performer.rule(place, Ruling(Disposition.RUN, "a composite action, whose steps follow"))
        self._steps(step.action.steps, inner, f"{place.position}.")
        outputs = state.values(step.action.outputs, state.scope(inner, place.position))
        return Done(None if inner.in_doubt else inner.status, outputs)

    def _stage(self, stage: str, step: JobStep, position: str, frame: Frame, tolerated: bool = False) -> None:
        """An action's `pre` or `post`."""
        assert step.action
        place = Place(f"{position}.{stage}", step.source, f"{stage} {step.name}", tolerated or frame.optional)
        place = replace(place, tolerated=place.optional)
        try:
            scope = replace(self._state.scope(frame, position, step.env), status=self.top.status)
            if self._stopped or holds(getattr(step.action, f"{stage}_condition"), scope) is False:
                return
            done = self._run(self._tasks.action(step, place, frame, scope, stage, self._saved.get(position, {})))
        except (ExpressionError, NotKnownError):
            return  # its main stage meets the same, and says so
        self._saved.setdefault(position, {}).update(done.state)
        self._record(replace(step, id=""), place, self.top, done)

    def _record(self, step: JobStep, place: Place, frame: Frame, done: Done) -> None:
        tolerated = place.tolerated
        if done.outcome in (FAILURE, None) and not tolerated:
            frame.in_doubt = done.outcome is None and (frame.in_doubt or frame.status == SUCCESS)
            frame.status = FAILURE
            self._state.status = self.top.status
        if step.id:
            unsure = (done.outputs is None and done.outcome == SKIPPED) or (self._state.planning and place.conditional)
            outcome: Any = UNKNOWN if done.outcome is None or unsure else done.outcome
            if self._state.planning and (tolerated or place.maybe_optional) and outcome == SUCCESS:
                outcome = UNKNOWN
            frame.steps[step.id] = {
                "outputs": Partial() if done.outputs is None else done.outputs,
                "outcome": outcome,
                "conclusion": SUCCESS if tolerated and done.outcome != SKIPPED and not unsure else outcome,
            }

    def _all(self, step: JobStep, place: Place, tell: Callable[[Place], None]) -> None:
        tell(place)
        self._inside(step, place, tell)

    @staticmethod
    def _inside(step: JobStep, place: Place, tell: Callable[[Place], None]) -> None:
        for position, inner in positioned(step.action.steps if step.action else (), f"{place.position}."):
            tell(replace(place, position=position, source=inner.source, name=inner.name))

    def _without_running(self, ruling: Ruling, place: Place) -> Done:
        """Later steps run all the same. Only those that read what it would have given are blocked."""
        if ruling.disposition is Disposition.NOT_GATING:
            return Done()
        self._left_out |= not self._state.planning
        return _UNKNOWN if place.tolerated else Done(SUCCESS, None)


def _outputs_can_fail_job(step: JobStep, job: CiJob) -> bool:
    """Whether another job gets the step's outputs, or a step that can fail on purpose reads them."""
    failing_steps = (
        each for _, each in positioned(job.steps) if _CAN_FAIL.search(f"{each.script} {each.inputs.get('script')}")
    )
    texts = [
        *(f"{each.condition} {each.script} {each.env} {each.inputs}" for each in failing_steps),
        *job.outputs.values(),
    ]
    return any(f"steps.{step.id}.outputs".lower() in text.lower() for text in texts)


def _failing(place: Place, message: str) -> Task:
    return Task(place, f"echo {shlex.quote(message)}; exit 1", place.name, BASH)
