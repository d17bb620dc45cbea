"""Hands a job's downloads to its checks."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from sealrun.engine.recording.images import added_to_base
from sealrun.execution.downloads.layer_records import LayerRecord
from sealrun.execution.result_parts import ResultParts
from sealrun.model.plan import Kind


def hand_out(record: LayerRecord, images: Iterable[str], parts: Sequence[ResultParts]) -> None:
    """Each step gets its own. Those of set-up that is no check, and of its `images`, go to the job's install."""
    if not (ran := [each for each in parts if each.evidence]):
        return
    first = next((each for each in ran if Kind.DEPS in (each.step.kind, *each.step.kinds)), ran[0])
    positions = {each.step.position for each in ran}
    others = [download for position, own in record.steps.items() if position not in positions for download in own]
    others += (download for image in images for download in added_to_base(image))
    for each in ran:
        own = record.steps.get(each.step.position, ())
        each.output = replace(each.output, downloads=(*others, *own) if each is first else own)
    first.output = replace(first.output, hosts=tuple(dict.fromkeys([*first.output.hosts, *record.tunnels])))
