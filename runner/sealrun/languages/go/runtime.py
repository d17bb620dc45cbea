"""Go: main packages, as servers or as commands, and the module's public packages."""

import shlex

from sealrun.languages.topics.project import ProjectContext, lines
from sealrun.languages.topics.runtime import FRESH, Package, Program, RuntimeSupport, Server, program_sources
from sealrun.model import regex as re
from sealrun.tools.files import folder_of, join, relative, upwards

_LISTENS = re.compile(
    r"\bListenAndServe\(|\bhttp\.Serve\(|\bgin\.(Default|New)\(|\b(echo|fiber)\.New\(|\bhttp\.Server\{"
)
_HAS_SUBCOMMANDS = re.compile(r"spf13/cobra|urfave/cli|alecthomas/k|\bos\.Args\[1\]|\bflag\.(Args?|NArg|NewFlagSet)\(")
_LEFT_OUT = re.compile(r"(?m)^//(go:build| \+build) (ignore|tools|windows|darwin|js|mage)\b")
_HELPERS = re.compile(r"(^|/)(internal|tools|scripts|hack|gen|generate)(/|$)")
_LINK = """folder=$(mktemp -d sealrunlinkXXXX)
{
  echo 'package main'
  go list -f '{{if and .GoFiles (ne .Name "main")}}import _ "{{.ImportPath}}"{{end}}' ./... |
    { grep -Ev '/(internal|_?examples?|testdata)[/"]' || true; }
  echo 'func main() {}'
} | tee "$folder/main.go"
go build -o FRESH/linked "./$folder"
rm -r "$folder"
""".replace("FRESH", FRESH)


def _find(project: ProjectContext) -> Program:
    tree, directory, manifest = project.tree, project.directory, project.path("go.mod")
    modules = {directory, *project.members}
    texts: dict[str, str] = {}
    for path in program_sources(tree, directory, ".go"):
        folder = folder_of(path)
        module = next((each for each in upwards(folder) if join(each, "go.mod") in tree), None)
        if module in modules and not _LEFT_OUT.search(text := tree.text(path)):
            texts[folder] = f"{texts.get(folder, '')}\n{text}"
    mains = [
        folder for folder, text in texts.items() if re.search(r"(?m)^package main\b", text) and "func main(" in text
    ]
    servers, commands = [], {}
    for folder in mains:
        if _HELPERS.search(relative(folder, directory)):
            continue
        target, name = shlex.quote(f"./{relative(folder, directory)}".removesuffix("/.")), _name(project, folder)
        whole = _with_imports(project, folder, texts)
        if _LISTENS.search(whole) and not _HAS_SUBCOMMANDS.search(whole):
            origin = next(path for path in tree.under(folder) if path.endswith(".go") and folder_of(path) == folder)
            servers.append(Server("/tmp/server", origin, directory, f"go build -o /tmp/server {target}", name=name))
        else:
            commands[name] = f"go build -o {shlex.quote(f'{FRESH}/bin/{name}')} {target}"
    is_public = manifest in tree and "internal" not in _module_path(project).split("/")
    is_library = is_public and any(
        folder not in mains and not _HELPERS.search(relative(folder, directory)) for folder in texts
    )
    install = lines(f"mkdir -p {FRESH}/bin", *commands.values(), _LINK.strip() if is_library else None)
    package = Package(manifest, install, tuple(commands), f"{FRESH}/linked" if is_library else "")
    return Program(tuple(servers), package if commands or is_library else None)


def _module_path(project: ProjectContext) -> str:
    found = re.search(r'(?m)^module\s+"?([^\s"]+)', project.tree.text(project.path("go.mod")))
    return found[1] if found else "main"


def _name(project: ProjectContext, folder: str) -> str:
    """The name that `go install` gives the program."""
    path = _module_path(project) if folder == project.directory else folder
    return re.sub(r"/v\d+$", "", path).rpartition("/")[2]


def _with_imports(project: ProjectContext, folder: str, texts: dict[str, str]) -> str:
    """A package's source, plus that of the module's other packages that it imports."""
    imports = re.compile(rf'"{re.escape(_module_path(project))}(?:/([^"\n]+))?"')
    reached = [folder]
    for each in reached:  # grows as it goes
        reached += {
            path
            for name in imports.findall(texts[each])
            if (path := project.path(name)) in texts and path not in reached
        }
    return "".join(texts[each] for each in reached)


def _build_for(command: str) -> str:
    """The platforms that read a Procfile build into `bin/`. The command follows sealrun's `export PORT...; `."""
    return "go build -o bin/ ./..." if command.partition("; ")[2].startswith(("bin/", "./bin/")) else ""


def _no_new_module(before: str, after: str) -> bool:
    old, new = ({line.split()[0] for line in text.splitlines() if line.strip()} for text in (before, after))
    return new <= old


RUNTIME = RuntimeSupport(
    find=_find,
    route_suffixes=(".go",),
    commands=("go",),
    compiles={"go run": "go build ./..."},
    build_for=_build_for,
    crash=r"(?:^|\n)panic: ",
    names_file="go:embed ",
    bump_rules={"go.sum": _no_new_module},
)
