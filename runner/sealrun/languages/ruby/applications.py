"""Rails: its settings files, its variables, and a test database with its schema."""

from collections.abc import Mapping
from contextlib import suppress

from sealrun.config.documents import load_yaml
from sealrun.languages.preparation import ApplicationFiles, Database, Preparation
from sealrun.languages.topics.applications import Applications
from sealrun.model import regex as re
from sealrun.model.errors import UsageError
from sealrun.source.tree import Tree
from sealrun.tools.files import Table, first, join, matching, string, table

_EXAMPLE = re.compile(r"(.+?)[._-](?:example|sample|template|dist)(\.ya?ml)?")
_VARIABLE = re.compile(r"""ENV(?:\.fetch\(|\[)\s*["'](\w+)["']\s*[\])]?(?:\s*(?:,|\{|\|\|)\s*["']?([^"'\s)}]*))?""")
# They build the style sheets that every page names, and need no Node.
_BUILDS_ASSETS = re.compile(r"""(?m)^\s*gem ["'](tailwindcss|dartsass)-rails["']""")
_MOST_COPIES = 20


def prepare_rails(tree: Tree, directory: str, given: Mapping[str, str], *, testing: bool) -> Preparation | None:
    if not (first(tree, directory, "config/application.rb") and first(tree, directory, "bin/rails")):
        return None
    files = ApplicationFiles(tree, directory, reserved=("RAILS_ENV", "RACK_ENV"))
    variables = {name: value for name, value in files.example_variables.items() if value}
    preparation = Preparation(variables | files.platform_variables(testing=testing))
    # A variable that is left empty must still be there for `ENV.fetch`; dotenv reads the copy.
    if files.example_variables and "dotenv" in files.text(join(directory, "Gemfile")):
        preparation.copy(files.example, join(directory, ".env"), directory)
    made: dict[str, str] = {}
    for path in matching(tree, join(directory, "config"), "*.yml*", "*.yaml*"):
        if (found := _EXAMPLE.fullmatch(path)) and (target := found[1] + (found[2] or "")) not in tree:
            made.setdefault(target, path)
    for target, example in list(made.items())[:_MOST_COPIES]:
        preparation.copy(example, target, directory)
    settings = join(directory, "config/database.yml")
    env = {**files.committed, **preparation.env, **given}
    databases = _databases(files.text(made.get(settings, settings)), env, "test" if testing else "development")
    for each in databases:
        preparation.serve(each)
    if "redis://" in env.get("REDIS_URL", ""):
        preparation.serve(Database.at(env["REDIS_URL"]))
    if not testing:
        return preparation
    preparation.env["RAILS_ENV"] = "test"
    if databases:
        schema = first(tree, directory, "db/schema.rb", "db/structure.sql")
        # `db:prepare` would also load the seeds, which in bin/setup only the development database gets.
        preparation.commands.append(f"ruby bin/rails {'db:test:prepare' if schema else 'db:create db:migrate'}")
        if schema and schema.endswith(".sql"):
            clients = {"mysql": "default-mysql-client", None: "sqlite3"}
            preparation.packages.append(clients.get(databases[0].server, "postgresql-client"))
    if builder := _BUILDS_ASSETS.search(files.text(join(directory, "Gemfile"))):
        preparation.commands.append(f"ruby bin/rails {builder[1]}:build || true")
    preparation.commands += filter(None, [files.test_script("test-setup")])
    return preparation


def _databases(text: str, env: Mapping[str, str], stage: str) -> list[Database]:
    def filled(match: re.Match[str]) -> str:
        found = _VARIABLE.search(match[2]) if match[1] else None
        return env.get(found[1], found[2] or "")[:1000] if found else ""

    own: Table = {}
    with suppress(UsageError):
        own = table(load_yaml("database.yml", re.sub(r"(?s)<%(=?)(.*?)%>", filled, text).encode()).value, stage)
    # Several databases each have a section.
    sections = [each for each in own.values() if string(each, "adapter")] if "adapter" not in own else []
    found: list[Database] = []
    for each in sections or [own] * bool(text):
        url = string(each, "url") or env.get("DATABASE_URL", "") * (not found)
        keys = ("adapter", "host", "port", "username", "password", "database")
        found.append((url and Database.at(url)) or Database(*(string(each, key) for key in keys)))
    return found


APPLICATIONS = Applications(prepare_rails, test_tools=("rake", "rspec", "ruby"))
