"""Django: the variables, files, static files and servers that its settings ask for."""

import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from sealrun.languages.preparation import MADE_UP_SECRET, ApplicationFiles, Database, Preparation
from sealrun.languages.python.django_settings import Settings
from sealrun.languages.topics.applications import Applications
from sealrun.model import regex as re
from sealrun.source.tree import Tree
from sealrun.tools.files import existing, first, join, string, table

_NAMES_ITS_SETTINGS = ("pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini")
_MODULE = re.compile(r"""(?:DJANGO_SETTINGS_MODULE["']?\s*[,=]\s*["']?|--ds[= ])([A-Za-z_][\w.]{0,200})""")
_DEPENDENCIES = ("requirements.txt", "requirements/base.txt", "pyproject.toml", "Pipfile")
# Commands that make files which pages need, each with a pattern for the settings that call for it.
_COMMANDS = {
    "compilemessages": ("compilemessages", None),
    "compilescss": ("compilescss", None),
    "collectstatic": ("collectstatic --noinput", r"Manifest\w*Storage"),
    "compress": ("compress --force", r"(?m)^COMPRESS_OFFLINE *= *True"),
}


def prepare_django(tree: Tree, directory: str, given: Mapping[str, str], *, testing: bool) -> Preparation | None:
    if "django" not in tree.text(join(directory, "manage.py")):
        return None
    files = ApplicationFiles(tree, directory, reserved=("VIRTUAL_ENV",))
    paths = existing(tree, directory, *_NAMES_ITS_SETTINGS * testing, "manage.py")
    modules = [found[1] for path in paths if (found := _MODULE.search(files.text(path)))]
    named = given.get("DJANGO_SETTINGS_MODULE") or files.example_variables.get("DJANGO_SETTINGS_MODULE", "")
    module = given.get("DJANGO_SETTINGS_MODULE") or next(iter(modules), named)
    settings = Settings(files, directory, module)
    preparation = Preparation(_variables(files, settings) | files.platform_variables(testing=testing))
    if named and not modules:
        preparation.env["DJANGO_SETTINGS_MODULE"] = named
    for path, example in settings.copies.items():
        preparation.copy(example, path, directory)
    copies_it = "dotenv_values" in settings.text or re.search(r"\bcp .*\.env\b", files.scripts)
    if files.example_variables and copies_it:
        preparation.copy(files.example, join(directory, ".env"), directory)
        preparation.env = {name: value for name, value in files.example_variables.items() if value} | preparation.env
    known = {**files.committed, **preparation.env, **given}
    without_url = settings.values({name: value for name, value in known.items() if name != "DATABASE_URL"})
    if any(each and "sqlite" in each.engine for each in _servers(without_url)):
        # The settings fall back to SQLite, so the example's DATABASE_URL is optional.
        if not copies_it and "DATABASE_URL" not in given and preparation.env.pop("DATABASE_URL", "") != "":
            del known["DATABASE_URL"]
    elif "DATABASE_URL" in settings.asked - known.keys():
        declared = "\n".join(map(files.text, existing(tree, directory, *_DEPENDENCIES)))
        if "psycopg" in declared or files.has_add_on("postgres"):
            known["DATABASE_URL"] = preparation.service_env["DATABASE_URL"] = "postgres://postgres@localhost/postgres"
    for database in _servers(settings.values(known)):
        preparation.serve(database)
    if "DATABASE_URL" in settings.asked and "DATABASE_URL" in known:
        preparation.serve(Database.at(known["DATABASE_URL"]))
    if testing:
        _add_commands(preparation, files, settings, module if len(set(modules)) > 1 else "")
        if not first(tree, directory, "pytest.ini"):
            found = re.fullmatch(r"(?:python3? )?(?:\./)?manage\.py test((?: [\w=./-]+)+)", files.test_script("test"))
            preparation.arguments = {"django": found[1].strip()} if found else {}
    return preparation


def _variables(files: ApplicationFiles, settings: Settings) -> dict[str, str]:
    """A default in the settings is more reliable than an example file, which often holds only a placeholder."""
    if not re.search(r"env|decouple", settings.text):
        return {}
    example = files.example_variables
    found = {name: value for name, value in example.items() if name not in settings.defaulted}
    found = {name: value for name, value in found.items() if name in settings.required or not _is_placeholder(value)}
    found |= {name: value for name, value in files.committed.items() if name in settings.required}
    secrets = (name for name in settings.asked if name.endswith("SECRET_KEY") and not found.get(name))
    # Only secret keys are made up, since they are never committed. Any other missing variable may be a real mistake.
    own = (name for name in secrets if name in example or name in ("SECRET_KEY", "DJANGO_SECRET_KEY"))
    return found | {name: MADE_UP_SECRET for name in own if name not in files.committed}


def _is_placeholder(value: str) -> bool:
    return not value or bool(re.search(r"(?i)^[<{\[].*[>}\]]$|^your[-_ ]|\.\.\.", value))


def _servers(values: Mapping[str, Any]) -> Iterator[Database | None]:
    for each in table(values.get("DATABASES")).values():
        words = (table(each).get(key) for key in ("ENGINE", "HOST", "PORT", "USER", "PASSWORD", "NAME"))
        yield (
            each
            if isinstance(each, Database)
            else Database(*(str(w) if isinstance(w, str | int) else "" for w in words))
        )
    for each in table(values.get("CACHES")).values():
        if "redis" in string(each, "BACKEND") and isinstance(url := each.get("LOCATION"), str):
            yield Database.at(url)


def _add_commands(preparation: Preparation, files: ApplicationFiles, settings: Settings, module: str) -> None:
    for name, (command, sign) in _COMMANDS.items():
        named = re.search(rf"(manage\.py|django-admin) +{name}\b", files.scripts)
        has_target = name != "collectstatic" or "STATIC_ROOT" in settings.text
        if has_target and (named or (sign and re.search(sign, settings.text))):
            # If it fails, the tests will show whether they needed it.
            chosen = f" --settings {shlex.quote(module)}" * bool(module)
            preparation.commands.append(f"python manage.py {command}{chosen} || true")
    preparation.commands += filter(None, [files.test_script("test-setup")])


APPLICATIONS = Applications(prepare_django, test_tools=("django", "pytest", "unittest"))
