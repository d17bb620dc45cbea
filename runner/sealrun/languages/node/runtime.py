"""Node: `start`, `serve` and `dev` scripts, `bin` entries, the package's main module, and built sites."""

import shlex
from collections.abc import Iterator

from sealrun.languages.node.end_to_end import find_suite
from sealrun.languages.node.install import Manager, find_manager
from sealrun.languages.node.scripts import read_script
from sealrun.languages.topics.project import ProjectContext, lines
from sealrun.languages.topics.runtime import FRESH, Package, Program, RuntimeSupport, Server, Site, program_sources
from sealrun.model import regex as re
from sealrun.tools.files import first, join, matching, relative, string, table
from sealrun.tools.package_json import Package as Manifest
from sealrun.tools.package_json import package_at

_SCRIPTS = ("start", "serve", "dev")
_SERVES = re.compile(
    r"(vite|parcel|next|nuxt|nuxi|docsify)(?! (build|generate|lint|prepare|watch|export)\b)( |$)"
    r"|(serve|http-server|live-server|sirv|lite-server|webpack-dev-server|remix-serve|react-router-serve"
    r"|json-server|micro|sails)( |$)"
    r"|(astro|remix|react-router|gatsby|ng|vue-cli-service|react-scripts|craco|webpack|docusaurus|vitepress|fastify"
    r"|rsbuild|ember|wrangler|strapi|eleventy) (dev|develop|start|serve|preview|--serve)\b"
)
_RUNS_A_FILE = (
    "node",
    "nodemon",
    "tsx",
    "ts-node",
    "ts-node-dev",
    "bun",
    "babel-node",
    "node-dev",
    "nest",
    "pm2-runtime",
)
_FRAMEWORKS = {
    "express",
    "fastify",
    "koa",
    "@hapi/hapi",
    "hono",
    "restify",
    "polka",
    "@nestjs/platform-express",
    "next",
    "nuxt",
    "@sveltejs/kit",
}
_LISTENS = re.compile(r"\.listen\(|createServer\(|Bun\.serve\(")
# For each site generator that a build script may run: its output folder.
_GENERATORS = {
    r"vite build(?!.{0,300}--ssr)|parcel build|astro build|vue-cli-service build|rsbuild build": "dist",
    r"(react-scripts|craco|docusaurus) build": "build",
    r"eleventy": "_site",
    r"gatsby build": "public",
}
_RENDERS_ON_A_SERVER = re.compile(
    r"@sveltejs/kit|@remix-run/|@react-router/dev|@astrojs/(node|vercel|netlify|cloudflare)|vike$"
)
_IMPORT = """import(process.argv[1]).then(
  (found) => { console.log(process.argv[1], "exports", Object.keys(found).length, "names"); process.exit(0) },
  (error) => {
    if (!/PATH_NOT_EXPORTED|IMPORT_A/.test(error.code)) { console.error(error); process.exit(1) }
    require(process.argv[1])
    process.exit(0)
  })"""


def _find(project: ProjectContext) -> Program:
    manager = find_manager(project)
    manifests = [package_at(project.tree, folder) for folder in (project.directory, *project.members)]
    servers = [server for each in manifests if (server := _server(project, manager, each))]
    # A library may have a server too, for its demonstration.
    applications = {server.directory for server in servers} - {
        each.directory for each in manifests if _is_published(each)
    }
    return Program(tuple(servers), _package(project, manager, manifests, applications), _site(project, manifests[0]))


def _is_published(manifest: Manifest) -> bool:
    return not manifest.json.get("private") and not manifest.json.keys().isdisjoint(
        ("exports", "files", "module", "types")
    )


def _programs(project: ProjectContext, manifest: Manifest, name: str) -> list[str]:
    script = read_script(project.tree, manifest, name) if name in manifest.scripts else None
    return [" ".join([call.program, *call.arguments]) for call in script.programs] if script else []


def _server(project: ProjectContext, manager: Manager, manifest: Manifest) -> Server | None:
    """A `dev` script may be a watcher and `start` a command-line tool, so each needs other signs of a server."""
    tree, directory = project.tree, manifest.directory
    name = "" if directory == project.directory else relative(directory, project.directory).replace("/", "-")
    doubtful = None
    for script in _SCRIPTS:
        programs = _programs(project, manifest, script)
        server = Server(manager.script(script), manifest.path, directory, name=name)
        if (
            _is_published(manifest)
            and programs in (["vite"], ["vite dev"])
            and not first(tree, directory, "index.html")
        ):
            continue
        if any(map(_SERVES.match, programs)):
            return server
        if not (runs := [each for each in programs if each.split()[0] in _RUNS_A_FILE and "--test" not in each]):
            continue
        files = [
            path for each in runs for word in each.split()[1:] if (path := first(tree, directory, word, f"{word}.js"))
        ]
        if (
            script == "serve"
            or re.search(r"\bserver?\b|bin/www", " ".join(runs))
            or any(_LISTENS.search(tree.text(each)) for each in files)
        ):
            return server
        if not manifest.json.get("bin") and (
            not _FRAMEWORKS.isdisjoint(table(manifest.json, "dependencies"))
            or (
                script == "start"
                and any(
                    _LISTENS.search(tree.text(each))
                    for each in program_sources(tree, directory, ".js", ".mjs", ".cjs", ".ts")
                )
            )
        ):
            return server
        if script == "start" and not manifest.json.get("bin") and not _is_published(manifest):
            doubtful = Server(server.command, manifest.path, directory, certain=False, name=name)
    if (
        "start" not in manifest.scripts
        and (file := first(tree, directory, "server.js"))
        and _LISTENS.search(tree.text(file))
    ):
        return Server("node server.js", file, directory, name=name)
    return doubtful


def _bins(manifest: Manifest) -> dict[str, str]:
    if single := string(manifest.json, "bin"):
        return {string(manifest.json, "name").rpartition("/")[2]: single}
    return {name: path for name, path in table(manifest.json, "bin").items() if isinstance(path, str)}


def _entries(project: ProjectContext, manifest: Manifest) -> Iterator[str]:
    """What a user of the library would import."""
    name, main, exports = string(manifest.json, "name"), string(manifest.json, "main"), manifest.json.get("exports")
    if isinstance(exports, dict) and any(key.startswith(".") for key in exports):
        code = [key for key, target in exports.items() if "*" not in key and re.search(r"\.[cm]?js'", repr(target))]
        yield from (name + key[1:] for key in (["."] if "." in code else code[:5]))
    elif exports:
        yield name
    elif (path := join(manifest.directory, main or "index.js")).endswith((".css", ".scss")):
        return
    elif bins := _bins(manifest):
        # `npm init` writes a `main` entry, whose file a command-line tool may never have.
        is_program = path in (join(manifest.directory, each) for each in bins.values())
        yield from [name] if not is_program and (path in project.tree or main not in ("", "index.js")) else []
    elif main or path in project.tree:
        yield name


def _package(
    project: ProjectContext, manager: Manager, manifests: list[Manifest], applications: set[str]
) -> Package | None:
    named = [each for each in manifests if string(each.json, "name") and string(each.json, "version")]
    public = [each for each in named if not each.json.get("private") and each.directory not in applications]
    tools = [each for each in named if _bins(each) and (each in public or each.directory == project.directory)]
    entries = [entry for each in public for entry in _entries(project, each)]
    if not tools and not entries:
        return None
    pack = {
        "pnpm": "pnpm pack --pack-destination /tmp/packed",
        "berry": "yarn pack --out /tmp/packed/%s.tgz",
        "bun": "bun pm pack --destination /tmp/packed",
    }.get(manager.flavour, 'mv "$(npm pack | tail -n 1)" /tmp/packed/')
    folders = [relative(each.directory, project.directory) for each in dict.fromkeys([*public, *tools])]
    install = lines(
        f"mkdir -p /tmp/packed {FRESH}",
        *(pack if folder == "." else f"(cd {shlex.quote(f'./{folder}')} && {pack})" for folder in folders),
        f"cd {FRESH} && echo '{{}}' > package.json && ln -s node_modules/.bin bin",
        "npm install /tmp/packed/*.tgz",
    )
    library = lines(f"cd {FRESH}", f"for entry in {shlex.join(entries)}; do node -e '{_IMPORT}' -- \"$entry\"; done")
    return Package(
        manifests[0].path, install, tuple(name for each in tools for name in _bins(each)), library if entries else ""
    )


def _site(project: ProjectContext, manifest: Manifest) -> Site | None:
    tree, built = project.tree, "\n".join(_programs(project, manifest, "build"))
    settings = "\n".join(
        map(tree.text, matching(tree, project.directory, "vite.config.*", "astro.config.*", "*eleventy*.*js"))
    )
    if any(map(_RENDERS_ON_A_SERVER.match, manifest.dependencies)) or re.search(r"\b(lib|root) *:", settings):
        return None
    if re.search(r"\b(vite|parcel) build", built) and not project.first("index.html", "src/index.html"):
        return None
    folder = next((each for pattern, each in _GENERATORS.items() if re.search(pattern, built)), None)
    chosen = re.search(
        r"""(?:--(?:outDir|out-dir|dist-dir|output)[= ]|\b(?:outDir|output) *: *["'])([\w./-]+)""",
        f"{built}\n{settings}",
    )
    if chosen and chosen[1] not in ("static", "server") and folder:
        folder = chosen[1]
    return Site(join(project.directory, folder), manifest.path) if folder else None


RUNTIME = RuntimeSupport(
    find=_find,
    find_suite=find_suite,
    install_downloads=True,
    builds_sites=True,
    route_suffixes=(".js", ".mjs", ".ts"),
    commands=("node", "npm", "npx", "pnpm", "yarn", "bun"),
    crash=r"\n[^\S\n]+at .*:\d+",
    browser_only="ReferenceError: (window|document|self|HTMLElement|customElements) is not defined",
    code_suffixes=(".astro",),
)
