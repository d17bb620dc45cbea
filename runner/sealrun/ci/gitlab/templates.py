"""What is known of the templates and components that come with GitLab, whose files sealrun does not have."""

from dataclasses import dataclass

from sealrun.ci.gitlab.errors import Place
from sealrun.model import regex as re
from sealrun.model.ci import Disposition, Ruling

# Each hosted scanner: the names of its templates, and of the jobs that they define.
_SCANNERS = {
    "SAST": ("sast(-iac)?", r"sast|iac|kics"),
    "secret detection": ("secret-detection", r"secret[-_](detection|analyzer)"),
    "dependency scanning": ("dependency-scanning", r"dependency[-_]scanning|gemnasium|^\.ds-|^\.cyclonedx"),
    "container scanning": ("container-scanning", r"container[-_]scanning"),
    "license scanning": ("license-(scanning|management)", r"license[-_](scanning|management)"),
    "code quality": ("code-quality", r"code[-_]quality"),
}
_DEFAULT_OR_TAG = "{if: $CI_COMMIT_TAG}, {if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH}"
# These only choose the kind of pipeline.
WORKFLOWS = {
    "Workflows/Branch-Pipelines.gitlab-ci.yml": "workflow: {rules: [{if: $CI_COMMIT_TAG}, {if: $CI_COMMIT_BRANCH}]}",
    "Workflows/MergeRequest-Pipelines.gitlab-ci.yml": (
        f"workflow: {{rules: [{{if: $CI_MERGE_REQUEST_IID}}, {_DEFAULT_OR_TAG}]}}"
    ),
}


@dataclass(frozen=True)
class Missing:
    """An include that was not read."""

    name: str
    place: Place
    ruling: Ruling
    # A pattern for the names that it may define.
    defines: str = ""

    def may_define(self, name: str) -> bool:
        return bool(re.search(self.defines, name))


def scanner(name: str, place: Place) -> Missing | None:
    """The scanner that a template's name, or the address of one of GitLab's components, stands for."""
    for title, (template, jobs) in _SCANNERS.items():
        as_template = rf"((Jobs|Security)/)?{template}(\.latest|\.v\d)?\.gitlab-ci\.yml"
        if re.fullmatch(rf"{as_template}|[^/]+/components/{template}/[^/]+", name, re.IGNORECASE):
            ruling = Ruling(Disposition.ELSEWHERE, f"GitLab runs its own scanner for {title}", f"GitLab's {title}")
            return Missing(name, place, ruling, jobs)
    return None
