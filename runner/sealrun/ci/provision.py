"""What the table of actions makes of one use of an action."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from sealrun.model.ci import Remote, Ruling
from sealrun.model.plan import Toolchain


@dataclass(frozen=True)
class Provision:
    """What sealrun does in place of an action."""

    # Only `provided` runs anything.
    ruling: Ruling
    # What the job's image needs.
    toolchains: tuple[Toolchain, ...] = ()
    packages: tuple[str, ...] = ()
    # The programs that its scripts run, so that the image has their toolchains at the default versions.
    programs: tuple[str, ...] = ()
    # Bash that does the action's work. It may write to $GITHUB_PATH, $GITHUB_ENV and $GITHUB_OUTPUT.
    script: str = ""
    # Bash that runs after the job's last step, if the job has succeeded.
    post: str = ""
    # That bash stands for a check run beside the job. Its failure is the project's, even under `continue-on-error`.
    post_gates: bool = False
    # The script downloads something, and may reach what an install may.
    downloads: bool = False
    # The script's failure is the project's, as when an upload finds none of the files that it requires.
    gates: bool = False
    # Its outputs are figures that a later step may hold to a limit, and sealrun cannot give them.
    measures: bool = False
    # What it checks or installs for the project, as bash that runs after the script and yields a check.
    command: str = ""
    directory: str = ""
    env: Mapping[str, str] = field(default_factory=dict)
    # Other repositories whose files the script reads.
    remotes: tuple[Remote, ...] = ()
    # Outputs that are known without running it.
    outputs: Mapping[str, str] = field(default_factory=dict)
    reads_artifacts: bool = False
    # For `unsupported`: later steps cannot do without it, as with a toolchain.
    blocks: bool = False
    # The script only gives the checkout its history. It may run again, with SEALRUN_AGAIN set, on another commit.
    only_clones: bool = False
