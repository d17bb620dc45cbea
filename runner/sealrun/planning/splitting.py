"""Removes some kinds of check from a step that runs several, and updates the ids to match what still runs."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from sealrun.model import derive
from sealrun.model.plan import Kind, Piece, Plan, Step
from sealrun.model.step_id import StepId

# A step's kind is the first of these that it runs.
PRECEDENCE = (Kind.TESTS, Kind.TYPES, Kind.LINT, Kind.FORMAT, Kind.BUILD, Kind.CUSTOM, Kind.DEPS)


class Splitter:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._taken = {step.id for step in plan.steps}
        self._parts: dict[str, list[Step]] = {}
        for step in plan.steps:
            if step.part_of:
                self._parts.setdefault(step.part_of, []).append(step)
        self._last = {step.job: step for step in plan.steps if step.runs}
        # What each changed step has become: itself, and then its parts.
        self._changed: dict[str, list[Step]] = {}
        self._notes: list[str] = []

    def parts(self, step: Step) -> Sequence[Step]:
        return self._parts.get(step.id, ())

    def remove(self, step: Step, kinds: Collection[Kind], reason: str | None, *, tolerate: bool = False) -> bool:
        """Returns whether it could. The ids of those kinds become parts, which are skipped if there is a `reason`.

        With `tolerate` their commands still run, and cannot fail the step.
        """
        gone = [each for each in step.pieces if any(kind in kinds for kind in each.kinds)]
        if not gone or any(not {*each.kinds} <= {*kinds} or (tolerate and each.is_hook) for each in gone):
            return False
        if gone[0].is_hook:
            pieces = tuple(replace(each, kinds=()) if each in gone else each for each in step.pieces)
        else:
            kept = (each for each in step.pieces if tolerate or each not in gone)
            pieces = tuple(Piece(f"{each.text} || true", ()) if each in gone else each for each in kept)
        rest = derive.reduced_to(step, pieces, [each for each in step.kinds if each not in kinds])
        if not rest.kinds:
            rest = derive.skipped(step, reason or "each of its checks has a command of its own")
        if step.kind in kinds:
            self.rename(step, derive.with_measure(rest, None), min(rest.kinds, key=PRECEDENCE.index))
        else:
            self._changed[step.id] = [rest, *self.parts(step)]
        whole, *parts = self._changed[step.id]
        out = {each.id for each in parts if each.kind in kinds}
        parts = [each if each.id in out else derive.running(each, whole.command) for each in parts]
        parts = [derive.skipped(each, reason) if reason and each.id in out else each for each in parts]
        self._changed[step.id] = [whole, *parts]
        if tolerate:
            name = whole.id.stem
            self._notes.append(
                f"These are optional, so they cannot fail {name} and appear only in its log: {', '.join(kinds)}."
            )
        return True

    def keep_install(self, step: Step, reason: str) -> bool:
        """Removes a step's checks but keeps its install, if later steps may need that. Returns whether it did."""
        needed = Kind.DEPS in step.kinds and self._last.get(step.job) is not step
        return needed and self.remove(step, {*step.kinds} - {Kind.DEPS}, reason)

    def rename(self, step: Step, rest: Step, kind: Kind) -> None:
        """`rest` takes the id of a part of this kind, or a new one, and the step's own id becomes a part."""
        heir = next((each for each in self.parts(step) if (each.project, each.kind) == (step.project, kind)), None)
        tool = heir.tool if heir else step.tool if kind is step.kind else None
        whole = derive.relabelled(rest, heir.id if heir else self._new_id(step, kind, tool), kind, tool)
        former = Step(
            step.id,
            step.project,
            step.kind,
            step.command,
            step.origin,
            step.tool,
            step.environment,
            required=step.required,
            uses_dependencies=False,
            kinds=(step.kind,),
            part_of=whole.id,
        )
        others = (derive.as_part_of(each, whole) for each in self.parts(step) if each is not heir)
        self._changed[step.id] = [whole, former, *others]

    def _new_id(self, step: Step, kind: Kind, tool: str | None) -> StepId:
        # The plain id is free only for another cell of a step that has taken it.
        plain = StepId.of(step.project, kind, cell=step.id.cell)
        names = [plain] if step.id.cell and kind not in (Kind.DEPS, Kind.CUSTOM, step.kind) else []
        with_tool = plain.with_tool(tool if tool and tool.isidentifier() else "ci")
        names += map(with_tool.numbered, range(1, len(self._taken) + 2))
        self._taken.add(name := next(each for each in names if each not in self._taken))
        return name

    def note_unapplied(self, step: Step, what: str) -> None:
        name = (self._changed[step.id][0] if step.id in self._changed else step).id.stem
        self._notes.append(f"{what} is not applied to {name}, a step that runs other checks too and cannot be split.")

    def plan(self) -> Plan:
        plan, changed = self._plan, self._changed
        names = {old: new[0].id for old, new in changed.items()}
        steps = [new for old in plan.steps if old.part_of not in changed for new in changed.get(old.id, [old])]
        return replace(
            plan,
            steps=tuple(derive.following(each, names[each.twin]) if each.twin in names else each for each in steps),
            ci=tuple(replace(each, check=names[each.check]) if each.check in names else each for each in plan.ci),
            notes=tuple(dict.fromkeys((*plan.notes, *self._notes))),
        )
