"""What a pipeline is started for, and the variables that GitLab predefines for it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property

from sealrun.ci.gitlab import FILE
from sealrun.ci.gitlab.errors import Budget
from sealrun.ci.gitlab.variables import Raw
from sealrun.ci.reading import Event, Inputs
from sealrun.model import regex as re
from sealrun.model.workspace import REPO

# What GitLab puts in place of a commit that does not exist.
_NO_COMMIT = "0" * 40


@dataclass(frozen=True)
class Context:
    inputs: Inputs
    budget: Budget
    merge_request: bool
    # How many pipelines are above this one, and the variables that outrank its files: the project's, and those that
    # the nearest passed down.
    depth: int = 0
    passed: Mapping[str, str] = field(default_factory=dict)
    # The variables that rules have read, and that neither the files nor `ci.vars` give.
    unstated: set[str] = field(default_factory=set)
    # Caches whether a pattern matches any of a list of paths, by the list's `id`.
    # The entry holds the list, so that no other object gets that id.
    matched: dict[tuple[int, str], tuple[object, bool]] = field(default_factory=dict)

    @property
    def host(self) -> str:
        return self.inputs.event.host or "gitlab.com"

    @property
    def project(self) -> str:
        return self.inputs.event.repository or "local/project"

    @property
    def source(self) -> str:
        return "parent_pipeline" if self.depth else "merge_request_event" if self.merge_request else "push"

    @property
    def ref(self) -> str:
        event = self.inputs.event
        return event.source if self.merge_request else event.branch

    @property
    def image_proxy(self) -> str:
        return f"{self.host}:443/{self.project.partition('/')[0].lower()}/dependency_proxy/containers"

    def child(self, passed: Mapping[str, str]) -> "Context":
        return replace(self, depth=self.depth + 1, passed={**stated(self.inputs), **passed})

    @cached_property
    def predefined(self) -> dict[str, str]:
        event = self.inputs.event
        found = self._server() | self._project() | self._commit(event)
        if self.merge_request:
            found |= self._merge_request(event)
        else:
            found["CI_COMMIT_BRANCH"] = event.branch
        if self.merge_request or event.pull_request:
            found["CI_OPEN_MERGE_REQUESTS"] = f"{self.project}!{event.pull_request or 1}"
        return {name: Raw(value) for name, value in found.items()}

    def _server(self) -> dict[str, str]:
        url = f"https://{self.host}"
        return {
            "CI": "true",
            "GITLAB_CI": "true",
            "CI_SERVER": "yes",
            "CI_SERVER_NAME": "GitLab",
            "CI_SERVER_URL": url,
            "CI_SERVER_HOST": self.host,
            "CI_SERVER_FQDN": self.host,
            "CI_SERVER_PORT": "443",
            "CI_SERVER_PROTOCOL": "https",
            "CI_SERVER_SHELL_SSH_HOST": self.host,
            "CI_SERVER_SHELL_SSH_PORT": "22",
            "CI_API_V4_URL": f"{url}/api/v4",
            "CI_API_GRAPHQL_URL": f"{url}/api/graphql",
            "CI_REGISTRY": f"registry.{self.host}",
            "CI_TEMPLATE_REGISTRY_HOST": "registry.gitlab.com",
            "CI_DEPENDENCY_PROXY_SERVER": f"{self.host}:443",
            "CI_DEPENDENCY_PROXY_GROUP_IMAGE_PREFIX": self.image_proxy,
            "CI_DEPENDENCY_PROXY_DIRECT_GROUP_IMAGE_PREFIX": self.image_proxy,
            "CI_BUILDS_DIR": REPO.rpartition("/")[0],
            "CI_CONFIG_PATH": FILE,
            "CI_DISPOSABLE_ENVIRONMENT": "true",
            "CI_CONCURRENT_ID": "0",
            "CI_CONCURRENT_PROJECT_ID": "0",
            "CI_RUNNER_ID": "1",
            "CI_RUNNER_DESCRIPTION": "sealrun",
            "CI_PIPELINE_ID": str(self.depth + 1),
            "CI_PIPELINE_IID": str(self.depth + 1),
            "CI_PIPELINE_SOURCE": self.source,
            "CI_PIPELINE_URL": f"{url}/{self.project}/-/pipelines/{self.depth + 1}",
            "GITLAB_USER_ID": "1",
            "GITLAB_USER_LOGIN": "sealrun",
            "GITLAB_USER_NAME": "sealrun",
            "GITLAB_USER_EMAIL": "sealrun@example.invalid",
        }

    def _project(self) -> dict[str, str]:
        namespace, _, name = self.project.rpartition("/")
        root, _, rest = self.project.partition("/")
        return {
            "CI_PROJECT_DIR": REPO,
            "CI_PROJECT_ID": "1",
            "CI_PROJECT_NAME": name,
            "CI_PROJECT_TITLE": name,
            "CI_PROJECT_NAMESPACE": namespace,
            "CI_PROJECT_NAMESPACE_SLUG": slug(namespace),
            "CI_PROJECT_ROOT_NAMESPACE": root,
            "CI_PROJECT_PATH": self.project,
            "CI_PROJECT_PATH_SLUG": slug(self.project),
            "CI_PROJECT_URL": f"https://{self.host}/{self.project}",
            "CI_PROJECT_VISIBILITY": "public",
            "CI_REPOSITORY_URL": f"https://{self.host}/{self.project}.git",
            "CI_REGISTRY_IMAGE": f"registry.{self.host}/{self.project.lower()}",
            "CI_DEFAULT_BRANCH": self.inputs.event.default_branch,
            "CI_DEFAULT_BRANCH_SLUG": slug(self.inputs.event.default_branch),
            "CI_PAGES_DOMAIN": "gitlab.io",
            "CI_PAGES_URL": f"https://{root}.gitlab.io/{rest}",
        }

    def _commit(self, event: Event) -> dict[str, str]:
        title, _, description = event.message.partition("\n")
        time = datetime.fromtimestamp(max(0, min(event.time, 2**37)), UTC).isoformat()
        protected = self.ref == event.default_branch
        return {
            "CI_COMMIT_SHA": event.commit,
            "CI_COMMIT_SHORT_SHA": event.commit[:8],
            "CI_COMMIT_BEFORE_SHA": _NO_COMMIT if self.merge_request else event.base or _NO_COMMIT,
            "CI_COMMIT_REF_NAME": self.ref,
            "CI_COMMIT_REF_SLUG": slug(self.ref),
            "CI_COMMIT_REF_PROTECTED": str(protected).lower(),
            "CI_COMMIT_MESSAGE": event.message,
            "CI_COMMIT_TITLE": title,
            "CI_COMMIT_DESCRIPTION": description.strip(),
            "CI_COMMIT_AUTHOR": event.author,
            "CI_COMMIT_TIMESTAMP": time,
            "CI_PIPELINE_CREATED_AT": time.replace("+00:00", "Z"),
            "CI_JOB_STARTED_AT": time.replace("+00:00", "Z"),
        }

    def _merge_request(self, event: Event) -> dict[str, str]:
        number = str(event.pull_request or 1)
        origin = f"fork/{self.project.rpartition('/')[2]}" if event.untrusted else self.project
        found = {
            "ID": number,
            "IID": number,
            "EVENT_TYPE": "detached",
            "REF_PATH": f"refs/merge-requests/{number}/head",
            "TITLE": event.message.partition("\n")[0],
            "DRAFT": "false",
            "DIFF_BASE_SHA": event.base or event.commit,
            "PROJECT_ID": "1",
            "PROJECT_PATH": self.project,
            "PROJECT_URL": f"https://{self.host}/{self.project}",
            "SOURCE_BRANCH_NAME": self.ref,
            "SOURCE_BRANCH_PROTECTED": "false",
            "SOURCE_BRANCH_SHA": "",
            "SOURCE_PROJECT_ID": "2" if event.untrusted else "1",
            "SOURCE_PROJECT_PATH": origin,
            "SOURCE_PROJECT_URL": f"https://{self.host}/{origin}",
            "TARGET_BRANCH_NAME": event.target,
            "TARGET_BRANCH_PROTECTED": "true",
            "TARGET_BRANCH_SHA": "",
        }
        return {f"CI_MERGE_REQUEST_{name}": value for name, value in found.items()}


def stated(inputs: Inputs) -> dict[str, str]:
    """The variables in the project's settings."""
    return {name: value for name, value in inputs.variables.items() if value}


def slug(name: str) -> str:
    return re.sub("[^a-z0-9]", "-", name.lower())[:63].strip("-")
