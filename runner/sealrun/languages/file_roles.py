"""What a file is for, told from its path."""

from collections.abc import Iterator
from enum import StrEnum

from sealrun.languages.manifests import is_lock_file, is_manifest, manifests
from sealrun.languages.registry import any_of
from sealrun.languages.sources import (
    is_code,
    is_test_file,
    is_test_path,
    is_vendored,
    outside_packages,
    sources,
)
from sealrun.model import regex as re


class Role(StrEnum):
    CI = "ci"
    LOCK = "lock"
    TEST = "test"
    DOCS = "docs"
    EXAMPLE = "example"
    VENDORED = "vendored"
    SOURCE = "source"
    CONFIG = "config"
    OTHER = "other"


# What the product does is decided in these.
PRODUCT = (Role.SOURCE, Role.CONFIG)

_CI = re.compile(
    r"^\.github/(workflows|actions)/|^\.(circleci|buildkite|woodpecker|crefft)/|^\.(gitlab-ci|travis|drone|sealrun"
    r"|woodpecker|pre-commit-config)\.ya?ml$|^\.?(appveyor|azure-pipelines|bitbucket-pipelines)\.yml$|^jenkinsfile$"
)
_MARKUP = re.compile(r"\.(md|mdx|markdown|rst|adoc|rdoc)$")
_USUAL_DOCUMENT = re.compile(
    r"(^|/)(readme|change(s|log)|history|news|licen[sc]e|authors|contribut\w+|notice|copying|releases?)"
    r"([-_.](?!(sh|json|ya?ml|toml)$)[\w.-]*)?$"
)
_OTHER_SOURCE = re.compile(r"\.(sh|sql|html|erb|css|scss|proto|pyx)$")
_SETTINGS = re.compile(
    r"\.(ya?ml|toml|json[c5]?|ini|cfg|conf|env|properties|xml|tf|tfvars|mk)$"
    r"|(^|/)(\.[\w.-]+|dockerfile[\w.-]*|makefile|justfile|procfile)$"
)


def role_of(path: str) -> Role:
    return next((role for role, applies in _rules(path) if applies), Role.OTHER)


def _rules(path: str) -> Iterator[tuple[Role, object]]:
    """Each role, and whether it applies. The first that does is the file's."""
    lower = path.lower()

    def is_under(folders: str) -> bool:
        return bool(re.search(outside_packages(f"(^|/)({folders})/"), lower))

    yield Role.TEST, is_test_file(path) and not is_vendored(path)
    yield Role.CI, _CI.search(lower)
    yield Role.VENDORED, is_vendored(lower) or is_under("third_party") or lower.endswith((".min.js", ".min.css"))
    yield Role.LOCK, is_lock_file(path)
    yield Role.CONFIG, any_of(each.package_lists for each in manifests().values()).search(lower)
    yield Role.TEST, is_test_path(path)
    # `history.py` and `Release.java` are not documents.
    yield Role.DOCS, _MARKUP.search(lower) or (_USUAL_DOCUMENT.search(lower) and not is_code(path))
    yield Role.DOCS, is_under("docs?|documentation|website|man")
    yield Role.EXAMPLE, is_under("_?(examples?|samples?|demos?|bench(es|marks?)?)")
    yield Role.CONFIG, is_manifest(path) or any_of(each.configuration for each in sources().values()).search(path)
    yield Role.SOURCE, _OTHER_SOURCE.search(lower)
    yield Role.CONFIG, _SETTINGS.search(lower)
    yield Role.SOURCE, is_code(path)
