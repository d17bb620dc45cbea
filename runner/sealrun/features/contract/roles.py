"""What a file is for, told from its path."""

from enum import StrEnum

from sealrun.languages.sources import is_test_file, language_of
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


_PROSE = (
    r"\.(md|mdx|markdown|rst|adoc|rdoc)$|(^|/)(readme|change(s|log)|history|news|licen[sc]e|authors|contribut\w+"
    r"|notice|copying|releases?)([-_.](?!(py|[jt]s|rb|go|rs|sh|json|ya?ml|toml)$)[\w.-]*)?$"
)
_RULES = (
    (
        Role.CI,
        r"^\.github/(workflows|actions)/|^\.(circleci|buildkite|woodpecker|crefft)/|^\.(gitlab-ci|travis|drone|sealrun"
        r"|woodpecker|pre-commit-config)\.ya?ml$|^\.?(appveyor|azure-pipelines|bitbucket-pipelines)\.yml$"
        r"|^jenkinsfile$",
    ),
    (Role.VENDORED, r"(^|/)(vendor|node_modules|third_party)/|\.min\.(js|css)$"),
    (Role.LOCK, r"\.lockb?$|[-.]lock\.(json|yaml)$|(^|/)(go\.sum|gems\.locked|npm-shrinkwrap\.json)$"),
    (Role.CONFIG, r"(^|/)(requirements|constraints)[\w./-]*\.(txt|in)$|[-_]requirements\.txt$"),
    (
        Role.TEST,
        r"(^|/)(tests?|specs?|__tests__|__mocks__|__snapshots__|testdata|fixtures?|e2e)/|(^|/)(conftest\.py"
        r"|tests?\.rs)$"
        r"|\.(test-d\.ts|snap)$|[-_]tests?\.(rs|[jt]s)$",
    ),
    (Role.DOCS, rf"{_PROSE}|(^|/)(docs?|documentation|website|man)/"),
    (Role.EXAMPLE, r"(^|/)_?(examples?|samples?|demos?|bench(es|marks?)?)/"),
    (
        Role.CONFIG,
        r"(^|/)(setup\.py|noxfile\.py|gemfile|rakefile|gems\.rb|\.\w+rc\.[cm]?js)$|\.gemspec$|\.config\.[cm]?[jt]s$",
    ),
    (Role.SOURCE, r"\.(c|h|cc|cpp|java|kt|cs|php|swift|sh|sql|vue|svelte|html|erb|css|scss|proto|pyx)$"),
    (
        Role.CONFIG,
        r"\.(ya?ml|toml|json[c5]?|ini|cfg|conf|env|properties|xml|tf|tfvars|mk|mod|work)$"
        r"|(^|/)(\.[\w.-]+|dockerfile[\w.-]*|makefile|justfile|procfile|pipfile|rust-toolchain)$",
    ),
)
_COMPILED = [(role, re.compile(pattern)) for role, pattern in _RULES]
# What the product does is decided in these.
PRODUCT = (Role.SOURCE, Role.CONFIG)


def role_of(path: str) -> Role:
    if is_test_file(path) and not re.search(r"(^|/)(vendor|node_modules)/", path):
        return Role.TEST
    found = next((role for role, pattern in _COMPILED if pattern.search(path.lower())), None)
    return found or (Role.SOURCE if language_of(path) else Role.OTHER)
