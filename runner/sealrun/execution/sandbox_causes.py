"""Why a step did not pass, where the sandbox stopped it: a limit, a leaked secret, or a host that the proxy denied."""

import json
from collections.abc import Sequence

from sealrun.engine.protocol import Outcome
from sealrun.execution.downloads.faults import hindered
from sealrun.model.ci import Reach
from sealrun.model.limits import Limits, format_size
from sealrun.model.plan import Kind, Step
from sealrun.model.run import Contact
from sealrun.model.text import listing
from sealrun.tools.causes import Cause


def sandbox_cause(outcome: Outcome, limits: Limits, step: Step) -> Cause | None:
    """What the sandbox itself stopped, if anything."""
    if outcome.leaks:
        reason = f"a secret was written to {listing(outcome.leaks)}, so the workspace was thrown away"
        return Cause(reason, "Have the tool read the variable without storing it.", ours=True)
    reasons = {
        "timeout": (f"timed out after {limits.timeout} s", "--timeout SECONDS"),
        "memory": (f"killed: out of memory at the limit of {format_size(limits.memory)}", "--memory SIZE"),
        "processes": (f"hit the limit of {limits.processes} processes", "--limit processes=N"),
        "disk": (f"wrote more than the disk limit of {format_size(limits.disk)}", "--limit disk=SIZE"),
    }
    if outcome.limit in reasons:
        reason, flag = reasons[outcome.limit]
        own = outcome.limit == "timeout" and step.timeout == limits.timeout
        return Cause(
            reason, "If it needs more, " + ("raise the `timeout` that is set for it." if own else f"pass {flag}.")
        )
    return None


def refusal(contacts: Sequence[Contact], step: Step) -> Cause | None:
    """The first host or request that the proxy kept the step from, and the way to allow it."""
    for outcome in ("denied", "private", "unreachable"):
        contact = next((each for each in contacts if each.outcome == outcome), None)
        if contact is None:
            continue
        host = contact.host
        if outcome == "private":
            return Cause(
                f"the network proxy denied {host}: its address is not public",
                f"To allow it, pass --allow-host {host}.",
                ours=True,
            )
        if outcome == "unreachable":
            return Cause(
                f"{host}:{contact.port} could not be reached",
                "Check the network, your own proxy and your mirror.",
                ours=True,
                passing=True,
            )
        if step.job and step.reach is not Reach.INSTALL:
            hint = (
                f"To allow it, add `checks: {{{json.dumps(step.id)}: {{network: [{host}]}}}}` to .sealrun.yml, "
                "or for your own code pass --online."
            )
        elif step.kind is Kind.DEPS or step.installs or step.job:
            hint = (
                f"To allow it, add `network: {{allow: [{host}]}}` to the base's "
                f".sealrun.yml, or pass --allow-host {host}."
            )
        else:
            hint = f"To allow it, add {host} to `checks: {{{step.kind}: {{network: [...]}}}}` in .sealrun.yml."
        return Cause(f"the network proxy denied {host}", hint, ours=True)
    return hindered(contacts)
