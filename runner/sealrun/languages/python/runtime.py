"""Python: Django, ASGI and Flask applications, console scripts, and the wheel's modules."""

import shlex

from sealrun.languages.python.manifest import Manifest
from sealrun.languages.topics.project import ProjectContext, lines
from sealrun.languages.topics.runtime import FRESH, Package, Program, RuntimeSupport, Server, Site, program_sources
from sealrun.model import regex as re
from sealrun.tools.files import read_toml, relative, table

_HOMES = re.compile(r"(src/)?(\w+/){0,2}(main|app|server|api|asgi|wsgi|application|web|__init__|__main__)\.py")
_APPLICATION = re.compile(r"(?m)^(\w+)(?: *: *[\w.]+)? *= *(?:\w+\.)?(FastAPI|Starlette|Litestar|Quart|Flask)\(")
_FACTORY = re.compile(
    r"(?ms)^def (create_app|make_app)\((?:\w[^=()]*=[^,()]*(?:, *\w[^=()]*=[^,()]*)*(?:, *)?)?\)"
    r".*?\b(FastAPI|Starlette|Litestar|Quart|Flask)\("
)
_SERVES_ITSELF = re.compile(
    r"\.serve_forever\(|\bweb\.run_app\(|\buvicorn\.run\(|\bwaitress\b|\b(bottle|tornado|sanic)\b"
)
# collectstatic may fail: it works only with a STATIC_ROOT, and is needed only then.
_PREPARE_DJANGO = "python manage.py collectstatic --noinput || true\npython manage.py migrate --noinput"
_IMPORT = """
import importlib, pathlib, zipfile
for wheel in sorted(pathlib.Path("wheels").glob("*.whl")):
    files = [name for name in zipfile.ZipFile(wheel).namelist() if name.endswith((".py", ".so"))]
    names = [name.partition(".")[0].replace("/__init__", "").split("/") for name in files]
    names = {".".join(parts) for parts in names if all(part.isidentifier() for part in parts)}
    roots = sorted(name for name in names if not any(name.startswith(other + ".") for other in names))
    if not roots and not any(name.endswith(".pyi") or ".data/" in name for name in zipfile.ZipFile(wheel).namelist()):
        raise SystemExit(wheel.name + " holds no module")
    for name in roots:
        if not {"test", "tests", "docs", "examples", "setup", "conftest", "noxfile", "__main__"} & set(name.split(".")):
            print("import", name, flush=True)
            importlib.import_module(name)
"""


def _find(project: ProjectContext) -> Program:
    manifest = Manifest(project)
    server = _server(project, manifest)
    site = None
    if (settings := project.first("mkdocs.yml")) and not manifest.is_package and manifest.declares("mkdocs"):
        site = Site(project.path("site"), settings, "mkdocs build --site-dir site")
    return Program((server,) if server else (), _package(project, manifest), site)


def _server(project: ProjectContext, manifest: Manifest) -> Server | None:
    tree, directory = project.tree, project.directory
    if (manage := project.first("manage.py")) and "django" in tree.text(manage):
        return Server(
            "python manage.py runserver --noreload 127.0.0.1:$PORT",
            manage,
            directory,
            _PREPARE_DJANGO,
        )
    files = {relative(path, directory): path for path in program_sources(tree, directory, ".py")}
    for name, path in files.items():
        text = tree.text(path) if _HOMES.fullmatch(name) else ""
        made = _APPLICATION.search(text)
        if found := made or _FACTORY.search(text):
            module = name.removeprefix("src/").removesuffix(".py").removesuffix("/__init__").replace("/", ".")
            target = f"{module}:{found[1]}"
            prefix = "PYTHONPATH=src " if name.startswith("src/") else ""
            if found[2] in ("Flask", "Quart"):
                return Server(f"{prefix}python -m {found[2].lower()} --app {target} run --port $PORT", path, directory)
            return Server(
                f"{prefix}python -m uvicorn {target}{'' if made else ' --factory'} --port $PORT", path, directory
            )
    for name in ("server.py", "app.py", "main.py"):
        text = tree.text(files.get(name, ""))
        if _SERVES_ITSELF.search(text) and not re.search("add_subparsers|click|typer", text) and not _scripts(manifest):
            return Server(f"python {name}", files[name], directory)
    return None


def _scripts(manifest: Manifest) -> list[str]:
    in_code = re.search(r"""console_scripts['"]?\s*[:=]\s*\[(.*?)\]""", manifest.setup_py, re.DOTALL)
    in_cfg = manifest.setup_cfg.get("options.entry_points", {}).get("console_scripts", "")
    listed = re.findall(r"([\w.-]+) *= *[\w.]+:", f"{in_code[1] if in_code else ''}\n{in_cfg}")
    return [*table(manifest.pyproject, "project", "scripts"), *table(manifest.tool, "poetry", "scripts"), *listed]


def _package(project: ProjectContext, manifest: Manifest) -> Package | None:
    inner = [read_toml(project.tree, f"{member}/pyproject.toml") for member in project.members]
    inner = [each for each in inner if "build-system" in each]
    if not manifest.is_package and not inner:
        return None
    install = lines(
        # From the source distribution, as a user without a wheel would get it.
        f"uv build --quiet{' --all-packages' if project.members else ''} --out-dir /tmp/built",
        f'uv venv --quiet --no-project --no-config --python "$VIRTUAL_ENV/bin/python" {FRESH}',
        f"mkdir {FRESH}/wheels && mv /tmp/built/*.whl {FRESH}/wheels",
        f"uv pip install --python {FRESH} {FRESH}/wheels/*.whl",
    )
    scripts = [
        *(_scripts(manifest) if manifest.is_package else ()),
        *(name for each in inner for name in table(each, "project", "scripts")),
    ]
    library = lines(f"cd {FRESH}", f"bin/python -I -c {shlex.quote(_IMPORT)}")
    return Package(manifest.origin, install, tuple(dict.fromkeys(scripts)), library)


RUNTIME = RuntimeSupport(
    find=_find,
    # The build would only leave a stale wheel.
    needs_build=False,
    install_downloads=True,
    route_suffixes=(".py",),
    commands=("python", "python3", "uv", "uvicorn", "gunicorn", "flask"),
    # Hosting platforms collect Django's static files and migrate for the project.
    prepares_procfile=True,
    env={"PYTHONUNBUFFERED": "1"},
    crash=r"Traceback \(most recent",
    missing_server=r"No module named '?(uvicorn|gunicorn|hypercorn|daphne)\b",
    packaging_scripts=("setup.py",),
)
