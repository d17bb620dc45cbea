"""A job's private view of its layers: an overlay, or a copy where overlays do not work."""

from dataclasses import dataclass
from typing import Any

from sealrun.engine.docker.layers import Layers
from sealrun.engine.docker.session import Session
from sealrun.engine.protocol import Job

WORKSPACE = "/sealrun"
# In a watched job, only this group can enter the folder of the layers.
LAYERS, LAYERS_GROUP = "/.sealrun/layers", 0
# In order of preference. `volatile` skips a sync of the whole disk at each unmount; rootless engines need `userxattr`.
OVERLAY_OPTIONS = ("redirect_dir=on,index=off,volatile", "redirect_dir=on,index=off", "userxattr")


@dataclass(frozen=True)
class Workspace:
    overlay: bool
    mounts: list[dict[str, Any]]
    lowers: tuple[str, ...]
    upper: str
    volumes: list[str]
    # Where the layers' parts are mounted, as words.
    lower_folders: str
    tracked_folders: str
    watched_folders: str

    @property
    def parts(self) -> tuple[str, ...]:
        return (self.upper, *self.lowers) if self.overlay else (self.upper,)


def new_workspace(session: Session, layers: Layers, job: Job, overlay_options: str | None) -> Workspace:
    lowers = tuple(part for layer in job.layers for part in layer.parts)
    upper = session.new_volume()
    view, volumes = upper["Name"], [upper["Name"]]
    overlay = bool(overlay_options and lowers and not job.standalone)
    if overlay:
        work = session.new_volume()
        below = ":".join(layers.places(lowers))
        options = f"lowerdir={below},upperdir={upper['Mountpoint']},workdir={work['Mountpoint']},{overlay_options}"
        view = session.new_volume({"type": "overlay", "device": "overlay", "o": options})["Name"]
        volumes = [view, work["Name"], *volumes]
    # The engine does not count an overlay's folders as in use, so each is attached by itself as well.
    mounts = [session.mount(view, WORKSPACE, writable=True), session.mount(upper["Name"], "/.sealrun/upper")]
    if overlay:
        mounts.append(session.mount(volumes[1], "/.sealrun/work"))
    tracked, watched = job.tracked.parts if job.tracked else (), job.watch.tracked.parts if job.watch else ()
    beside = [name for name in dict.fromkeys((*tracked, *watched)) if name not in lowers]
    numbered = [(name, f"{LAYERS}/{number}") for number, name in enumerate((*lowers, *beside))]
    mounts += [session.mount(name, place) for name, place in numbered]
    if job.warm:
        mounts.append(session.mount(job.warm.id, "/.sealrun/warm"))
    if job.downloads:
        mounts.append(session.mount(job.downloads.id, "/.sealrun/downloads"))
    places = dict(numbered)
    folders = (" ".join(places[name] for name in parts) for parts in (lowers, tracked, watched))
    return Workspace(overlay, mounts, lowers, upper["Name"], volumes, *folders)
