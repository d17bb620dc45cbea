"""Ruby: Rails, Rack and Sinatra applications, and a gem's executables and library."""

import shlex

from sealrun.languages.topics.project import ProjectContext, lines
from sealrun.languages.topics.runtime import FRESH, Package, Program, RuntimeSupport, Server, Site
from sealrun.model import regex as re
from sealrun.tools.files import matching, relative

_SERVES = re.compile(r"""require ['"]sinatra['"]|WEBrick::HTTPServer|TCPServer\.(new|open)|\brun!""")
# Neither the bundle nor the gems that were installed for the tests may hide a dependency that the package lacks.
_ALONE = f"unset BUNDLE_GEMFILE RUBYOPT RUBYLIB GEM_PATH; export GEM_HOME={FRESH}/gems"
_WRAPPER = f'#!/bin/sh\n{_ALONE}\nexec "{FRESH}/gems/bin/${{0##*/}}" "$@"'
# Loads from the installed gem's own folder. Otherwise a default gem of the same name could be loaded instead.
_REQUIRE = """name = Gem::Package.new(ARGV[0]).spec.spec_name
spec = Gem::Specification.load(File.join(Gem.dir, "specifications", name))
spec.activate
require File.join(spec.full_gem_path, "lib", ARGV[1])
puts "required #{ARGV[1]}\""""


def _find(project: ProjectContext) -> Program:
    tree, directory = project.tree, project.directory
    gemfile = project.first("Gemfile", "gems.rb")
    gems = tree.text(gemfile or "") + tree.text(project.path("Gemfile.lock"))
    bundled = "bundle exec " if gemfile else ""
    server = None
    if project.first("config/application.rb") and (rails := project.first("bin/rails")):
        migrate = "ruby bin/rails db:prepare" if project.first("config/database.yml") else ""
        server = Server("ruby bin/rails server -b 127.0.0.1 -p $PORT", rails, directory, migrate)
    elif rack := project.first("config.ru"):
        program = "puma" if re.search(r"\bpuma\b", gems) else "rackup"
        server = Server(f"{bundled}{program} -p $PORT", rack, directory)
    elif script := next(
        (each for each in project.existing("app.rb", "server.rb", "main.rb") if _SERVES.search(tree.text(each))), None
    ):
        server = Server(f"{bundled}ruby {relative(script, directory)}", script, directory)
    package, site = _package(project), None
    if not package and (settings := project.first("_config.yml")) and re.search(r"jekyll|github-pages", gems):
        site = Site(project.path("_site"), settings, "bundle exec jekyll build --destination _site")
    return Program((server,) if server else (), package, site)


def _package(project: ProjectContext) -> Package | None:
    tree, directory = project.tree, project.directory
    if not (gemspec := next(iter(matching(tree, directory, "*.gemspec")), None)):
        return None
    text = re.sub(r"(?m)^\s*#.*", "", tree.text(gemspec))
    programs = _executables(project, text)
    name = relative(gemspec, directory).removesuffix(".gemspec")
    files = [
        relative(path, project.path("lib")).removesuffix(".rb")
        for path in matching(tree, project.path("lib"), "*.rb", "*/*.rb")
    ]
    feature = next((each for each in (name, name.replace("-", "/"), name.replace("-", "_")) if each in files), None)
    feature = feature or next((each for each in files if "/" not in each), None)
    install = lines(
        _ALONE,
        f"gem build {shlex.quote(f'./{name}.gemspec')} --output /tmp/built.gem",
        "cd /tmp",
        # As with a bundle, the image's own gems are tried first.
        "gem install --no-document --local built.gem 2>/dev/null || gem install --no-document built.gem",
        f"mkdir -p {FRESH}/bin && mv built.gem {FRESH}/",
        *(
            f"echo {shlex.quote(_WRAPPER)} | install /dev/stdin {shlex.quote(f'{FRESH}/bin/{each}')}"
            for each in programs
        ),
    )
    library = (
        lines(
            _ALONE,
            f"cd {FRESH}",
            f"ruby -rrubygems/package -e {shlex.quote(_REQUIRE)} built.gem {shlex.quote(feature)}",
        )
        if feature
        else ""
    )
    return Package(gemspec, install, tuple(programs), library) if programs or library else None


def _executables(project: ProjectContext, gemspec: str) -> list[str]:
    listed = re.search(r"\.executables?\s*(?:\+?=|<<|\.push\(?)\s*(.*)", gemspec)
    if not listed:
        return []
    given = re.search(r"""\.bindir\s*=\s*['"]([\w/.-]+)""", gemspec)
    folder = project.path(given[1] if given else "bin")
    present = [relative(path, folder) for path in matching(project.tree, folder, "*")]
    if re.search(r"grep|Dir|glob|ls-files|fetch", listed[1]):
        return [each for each in present if each not in ("console", "setup")]
    return [word for word in re.findall(r"[\w.-]+", listed[1]) if word in present]


RUNTIME = RuntimeSupport(
    find=_find,
    needs_build=False,
    install_downloads=True,
    route_suffixes=(".rb",),
    commands=("ruby", "bundle", "rackup", "puma", "rails", "bin/rails"),
    # Hosting platforms prepare a Rails application's database for the project.
    prepares_procfile=True,
    crash=r"\.rb:\d+:in ",
    missing_server="Couldn't find handler for",
    code_suffixes=(".erb", ".ru"),
    # In a Gemfile, a quoted number may also be Ruby's own version, or a commit.
    fixed_lines=r"\bruby\b|ruby_version|\bref\b|\btag\b|\bbranch\b|=>",
)
