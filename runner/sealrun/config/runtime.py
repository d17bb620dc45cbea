"""`runtime`."""

import json
from typing import Annotated, Any, Literal
from urllib.parse import quote

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema, model_validator

from sealrun.config.documents import typed
from sealrun.config.services import Port
from sealrun.config.values import Command, Folder, Lowercase, Seconds, Section, Text, Variable, Words
from sealrun.model import regex as re
from sealrun.model.runtime import START_SECONDS, SUITE_SECONDS, WIDTHS

FORMS = ("server", "cli", "library", "site", "e2e", "pages")
_ON, _OFF = ("true", "yes", "on"), ("false", "no", "off")


def _own_path(path: str) -> str:
    if not re.fullmatch(r"/(?!/).*", path := path.strip()):
        raise ValueError(f"{path!r} is not a path on the project's own server; write it as /health")
    return quote(path, safe="/?&=%:@+,;#~!$'()*[]")


def _one_or_more(value: Any) -> Any:
    return [each for each in value if each is not None] if isinstance(value, list) else [value]


def _as_json(value: Any) -> Any:
    """A mapping or a list, or the text of a JSON document."""
    if not isinstance(value, str):
        return json.dumps(typed(value))
    try:
        return json.dumps(json.loads(value))
    except (ValueError, RecursionError):
        raise ValueError("expected a mapping, a list or valid JSON") from None


def _header(text: str) -> str:
    if not re.fullmatch(r"[ -~]*", text):
        raise ValueError(f"{text!r} cannot go in an HTTP header; use printable ASCII on one line")
    return text


_ANY = WithJsonSchema({})
OwnPath = Annotated[str, AfterValidator(_own_path)]
Texts = Annotated[tuple[str, ...], BeforeValidator(_one_or_more)]
Method = Annotated[
    Literal["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"], BeforeValidator(lambda word: str(word).upper())
]


class Request(Section):
    path: OwnPath
    method: Method = "GET"
    headers: dict[Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")], Annotated[Text, AfterValidator(_header)]] = Field(
        default_factory=dict
    )
    send: (
        Annotated[str, BeforeValidator(lambda value: value if isinstance(value, str) else _as_json(value)), _ANY] | None
    ) = None
    """The request's body: text, or a mapping or a list to send as JSON."""
    status: Annotated[Words[Annotated[int, Field(ge=100, le=599)]], _ANY] = ()
    """The statuses that will do. The default is any below 400."""
    body: Texts = ()
    """Text that the answer must hold."""
    json_: Annotated[str, BeforeValidator(_as_json), _ANY] | None = Field(default=None, alias="json")
    """What the answer's JSON must hold; it may hold further keys."""

    @model_validator(mode="before")
    @classmethod
    def _from_line(cls, value: Any) -> Any:
        if isinstance(value, str):
            method, _, path = ("GET", "", value) if value.startswith("/") else value.strip().rpartition(" ")
            return {"method": method.strip() or "GET", "path": path}
        return value


class SampleRun(Section):
    command: Command
    exit_code: Annotated[int, Field(ge=0, le=255)] = 0
    output: Texts = ()
    """Text that it must print."""
    stdin: Text = ""

    @model_validator(mode="before")
    @classmethod
    def _from_command(cls, value: Any) -> Any:
        return {"command": value} if isinstance(value, str) else value


class EndToEnd(Section):
    command: Command | None = None
    """The default is the Playwright or Cypress suite that the project has."""
    timeout: Seconds = SUITE_SECONDS

    @model_validator(mode="before")
    @classmethod
    def _from_command(cls, value: Any) -> Any:
        if isinstance(value, str) and value.lower() in _OFF:
            raise ValueError("to leave the suite out, write `skip: [e2e]`")
        return ({} if value.lower() in _ON else {"command": value}) if isinstance(value, str) else value


class Runtime(Section):
    enabled: bool = True
    """False leaves the runtime checks out, even under --full."""
    start: Command | None = None
    """Starts the server in the foreground."""
    prepare: Command | None = None
    """Runs before the server starts, and does not count towards `timeout`."""
    port: Port | None = None
    """The default is the port that the server is seen to open."""
    timeout: Seconds = START_SECONDS
    """How long the server may take to answer, and each sample to end."""
    env: dict[Variable, Text] = Field(default_factory=dict)
    requests: Annotated[tuple[Request, ...], BeforeValidator(_one_or_more)] = ()
    samples: Annotated[tuple[SampleRun, ...], BeforeValidator(_one_or_more)] = ()
    """Commands to run with the freshly installed package."""
    site: Folder | None = None
    """The folder of a static site, after the build."""
    e2e: EndToEnd | None = None
    pages: Words[OwnPath] = ()
    """Paths to load in Chromium, for screenshots and console errors."""
    widths: Annotated[Words[Annotated[int, Field(ge=200, le=4000)]], Field(min_length=1, max_length=10)] = WIDTHS
    skip: Words[Annotated[Literal["server", "cli", "library", "site", "e2e", "pages"], Lowercase]] = ()

    @model_validator(mode="before")
    @classmethod
    def _short_forms(cls, value: Any) -> Any:
        if isinstance(value, str):
            return {"enabled": value} if value.lower() in (*_ON, *_OFF) else {"start": value}
        return value

    @property
    def forms(self) -> set[str]:
        """The forms of runtime check that these settings configure."""
        settings = {
            "server": self.start or self.port or self.prepare or self.requests,
            "cli": self.samples,
            "site": self.site,
            "e2e": self.e2e,
            "pages": self.pages,
        }
        return {form for form, given in settings.items() if given}
