"""`rules`, `only` and `except`: whether a job, an include or a whole pipeline is there."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from sealrun.ci.gitlab import conditions
from sealrun.ci.gitlab.context import Context
from sealrun.ci.gitlab.documents import Map, flat, text
from sealrun.ci.gitlab.errors import Place, RejectedError, UnsupportedError
from sealrun.ci.gitlab.patterns import any_glob, matcher, slashed
from sealrun.ci.gitlab.variables import expand, substitute, used
from sealrun.model.errors import SealrunError
from sealrun.source.tree import Tree

WHEN = ("on_success", "on_failure", "always", "manual", "delayed")
_PREDEFINED = ("CI_", "GITLAB_")
_KEYS = "if changes exists when start_in allow_failure variables needs interruptible auto_cancel"


def validate(owner: Map, whens: tuple[str, ...]) -> None:
    if owner.get("rules") is not None and not isinstance(owner["rules"], list):
        raise RejectedError(owner.at("rules"), "`rules` must be a list of mappings")
    for rule in owner.maps("rules"):
        rule.allow(_KEYS, "a rule")
        if rule.get("if") is not None:
            conditions.check(rule["if"], rule.at("if"))
        if rule.get("when") not in (None, *whens):
            raise RejectedError(rule.at("when"), f"a rule's `when` must be one of {', '.join(whens)}")


@dataclass(frozen=True)
class Rules:
    """Evaluates rules with one set of variables. Where None stands for a truth value, it is not known."""

    context: Context
    # As they are declared: GitLab does not expand them for `if`.
    variables: Mapping[str, str]
    # The files that `exists` looks at.
    tree: Tree

    def candidates(self, owner: Map) -> Iterator[Map]:
        """The first rule that matches, after any that may. The caller takes the one that runs the most."""
        for rule in owner.maps("rules"):
            if rule.get("if") is not None and not self._holds(rule["if"], rule.at("if")):
                continue
            changes = self._changes(rule)
            if changes is not False and self._exists(rule):
                yield rule
                if changes:
                    return

    def admitting(self, owner: Map) -> Map | None:
        """The rule that lets in a pipeline or an include."""
        if owner.get("rules") is None:
            return Map(owner.place)
        return next((rule for rule in self.candidates(owner) if rule.get("when") != "never"), None)

    def policy_admits(self, job: Map, *, branches_by_default: bool) -> bool:
        only, refused = _policy(job, "only"), _policy(job, "except")
        if "refs" not in only and (branches_by_default or only):
            only.put("refs", ["branches", "tags"], only.place)
        return False not in self._satisfied(only) and True not in self._satisfied(refused)

    def _holds(self, expression: object, place: Place) -> bool:
        context, names = self.context, used(text(expression))
        context.budget.spend(1, sum(len(self.variables.get(name, "")) for name in names))
        unset = (name for name in names if name not in self.variables and name not in context.inputs.variables)
        context.unstated.update(name for name in unset if name.isidentifier() and not name.startswith(_PREDEFINED))
        return conditions.holds(expression, self.variables, place)

    def _satisfied(self, policy: Map) -> Iterator[bool | None]:
        if policy.get("refs") is not None:
            yield any(self._names_ref(each) for each in policy.texts("refs"))
        if policy.get("variables") is not None:
            place = policy.at("variables")
            yield any(self._holds(each, place) for each in flat(policy["variables"]))
        if policy.get("changes") is not None:
            yield self._changes(policy)
        if policy.get("kubernetes"):
            yield False

    def _names_ref(self, written: str) -> bool:
        context = self.context
        pattern, _, project = written.partition("@")
        if project and project != context.project:
            return False
        if context.merge_request:
            return pattern in ("merge_request", "merge_requests", context.source, f"{context.source}s")
        if pattern in ("branches", context.source, "pushes" if context.source == "push" else f"{context.source}s"):
            return True
        matches = slashed(pattern)
        return matches(context.ref) if matches else pattern == context.ref

    def _changes(self, rule: Map) -> bool | None:
        if rule.get("changes") is None:
            return True
        event, given = self.context.inputs.event, rule["changes"]
        against = self._expanded(text(given.get("compare_to")), rule.place) if isinstance(given, Map) else ""
        if event.changed is None or against.removeprefix("refs/heads/") not in ("", event.target):
            return None
        return self._any_path(rule, "changes", event.changed)

    def _exists(self, rule: Map) -> bool:
        if rule.get("exists") is None:
            return True
        given, tree = rule["exists"], self.tree
        if isinstance(given, Map) and given.get("project"):
            project, ref = (self._expanded(text(given.get(key)), given.place) for key in ("project", "ref"))
            try:
                tree = self.context.inputs.fetch(f"https://{self.context.host}/{project}", ref or "HEAD")[1]
            except SealrunError as error:
                raise UnsupportedError(given.place, f"`exists` looks into {project}: {error.cause}") from None
        return self._any_path(rule, "exists", tree.entries)

    def _any_path(self, rule: Map, key: str, paths: Iterable[str]) -> bool:
        given = rule[key]
        if isinstance(given, Map) and "regexp" in given:
            pattern = self._expanded(text(given["regexp"]), given.place)
        else:
            written = given.texts("paths") if isinstance(given, Map) else rule.texts(key)
            globs = [self._expanded(each, rule.at(key)) for each in written]
            if not globs:
                return False
            try:
                pattern = any_glob(globs, folders=key == "exists")
            except ValueError as why:
                raise UnsupportedError(rule.at(key), f"sealrun cannot read the patterns under `{key}`: {why}") from None
        asked = (id(paths), pattern)
        if asked not in self.context.matched:
            # One search of all the paths, a line each, is much quicker than one search a path.
            listing = "\n".join(paths)
            self.context.budget.spend(len(pattern), len(listing) // 64)
            matches = matcher("(?m)" + pattern.replace("[^/", "[^\\n/"))
            if matches is None:
                raise UnsupportedError(rule.at(key), f"sealrun cannot read the patterns under `{key}`")
            self.context.matched[asked] = (paths, bool(listing) and matches(listing))
        return self.context.matched[asked][1]

    def _expanded(self, value: str, place: Place) -> str:
        if "$" not in value:
            return value
        budget = self.context.budget
        return substitute(value, expand(self.variables, self.context.predefined, place, budget), budget, keep=True)


def _policy(job: Map, key: str) -> Map:
    policy, given = Map(job.at(key)), job.get(key)
    if isinstance(given, Map):
        given.allow("refs variables changes kubernetes", f"`{key}`")
        return policy.absorb(given)
    if given is not None:
        policy.put("refs", given, job.at(key))
    return policy
