"""Ruby: Bundler, with rspec, minitest or test-unit."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sealrun.languages.ruby.manifests import MANIFESTS
from sealrun.languages.ruby.system_packages import NEEDED_BY
from sealrun.languages.ruby.versions import VERSIONS
from sealrun.languages.tool_checks import tool_checks
from sealrun.languages.topics.project import CheckSpec, Language, ProjectContext, ProjectSpec, lines, lock_files
from sealrun.languages.versions import Range, at_least, numbers
from sealrun.model import regex as re
from sealrun.model.plan import DOWNLOADS, HOME, Environment, ImageSpec, Install, Kind
from sealrun.source.tree import Tree
from sealrun.tools.catalog import tool_named
from sealrun.tools.files import first, folder_of, join, matching, relative
from sealrun.tools.system_packages import packages_needed

_LOCK_FILES = [each.name for each in MANIFESTS.lock_files]
_ENV = {"GEM_HOME": f"{HOME}/gems", "BUNDLE_USER_CACHE": f"{DOWNLOADS}/bundler", "BUNDLE_GLOBAL_GEM_CACHE": "true"}
_TEST_FILE = re.compile(r"(^|/)test/(.*/)?(test_[^/]*|[^/]*_test)\.rb$")
_TEST_HELPER = re.compile(r"/test_helper[^/]*$")
_LOOKED_FOR = {
    Kind.BUILD: "a gemspec, and bundler/gem_tasks in the Rakefile",
    Kind.TYPES: "srb tc in the project's CI, hooks or tasks, or else sorbet/config",
    Kind.LINT: "rubocop or standard in the project's CI, hooks or tasks, or else their settings",
    Kind.FORMAT: "rubocop",
    Kind.TESTS: "spec/**/*_spec.rb, and test files under test/",
}
_LOAD_TESTS = """ruby -Ilib -Itest -e 'Dir["test/**/{test_*,*_test}.rb"].sort.each { |file| require "./#{file}" }'"""


def _is_unit_test(path: str) -> bool:
    return bool(_TEST_FILE.search(path)) and (path.endswith("_test.rb") or not _TEST_HELPER.search(path))


def has_tests(_tree: Tree, _directory: str, files: Sequence[str]) -> bool:
    return any(path.endswith("_spec.rb") or _is_unit_test(path) for path in files)


class _Bundle:
    def __init__(self, project: ProjectContext) -> None:
        tree = project.tree
        self.gemfile = project.first("Gemfile", "gems.rb")
        self.lock = project.first(*_LOCK_FILES)
        self.gemspecs = matching(tree, project.directory, "*.gemspec")
        self.text = re.sub(
            r"(?m)^\s*#.*", "", "\n".join(tree.text(path) for path in [self.gemfile or "", *self.gemspecs])
        )
        self.gems = set(re.findall(r"""(?:\bgem|_dependency)[ (]*(?:['"]|%q<)([\w.-]+)""", self.text))
        self.gems |= set(re.findall(r"^    ([\w.-]+) \(", tree.text(self.lock or ""), re.MULTILINE))

    def run(self, command: str) -> str:
        """With the bundle's own version of the tool, where it has one."""
        program = command.split()[0]
        tool = tool_named(program)
        gem = tool.package if tool and tool.package else program
        bundled = (program == "ruby" and self.gems & {"minitest", "test-unit"}) or any(
            each == gem or each.startswith(f"{gem}-") for each in self.gems
        )
        return f"bundle exec {command}" if self.gemfile and (bundled or program.startswith("bin/")) else command


def plan_project(project: ProjectContext) -> ProjectSpec:
    bundle = _Bundle(project)
    exact = re.search(r"""^\s*ruby[ (]+['"](\d[\d.]*)['"]""", bundle.text, re.MULTILINE)
    pin = (exact[1], str(bundle.gemfile)) if exact else None
    ruby = VERSIONS.choose(project, project.suites(PROJECT), _allowed(bundle), pin)
    specs = [*_build(project, bundle), *_linters(project, bundle), *_tests(project, bundle)]
    image = ImageSpec((ruby,), packages_needed(NEEDED_BY, bundle.gems))
    environment = Environment(
        "",
        project.directory,
        image,
        _install(project, bundle),
        _ENV,
        (f"{HOME}/gems/bin",),
        resolution=lock_files(project, *_LOCK_FILES),
    )
    return ProjectSpec({"": environment}, specs, _LOOKED_FOR)


def _allowed(bundle: _Bundle) -> Range | None:
    found = re.search(
        r"""(?:required_ruby_version\s*=.*?|^\s*ruby[ (]+)['"](>=?|~>)\s*(\d[\d.]*)""", bundle.text, re.MULTILINE
    )
    origin = next(iter(bundle.gemspecs), bundle.gemfile or "")
    if found and found[1] == "~>" and len(numbers(found[2])) > 2:
        return Range(found[2], origin, lambda series: numbers(series) == numbers(found[2])[:2])
    return at_least(found[2], origin) if found else None


def _install(project: ProjectContext, bundle: _Bundle) -> Install:
    tree = project.tree
    # The image's own gems are tried first, so a bundle that they satisfy needs no download.
    command = "bundle install --local 2>/dev/null || bundle install"
    if not bundle.gemfile:
        gemfile = """printf 'source Gem.sources.first.to_s\\ngemspec path: "%s"\\n' "$PWD" > ~/Gemfile"""
        return Install(lines(gemfile, "export BUNDLE_GEMFILE=~/Gemfile", command))
    if re.search(r"\bpath:|:path\s*=>|^\s*path ", bundle.text, re.MULTILINE) or matching(
        tree, project.directory, "vendor/cache/*"
    ):
        return Install(command, locked=bool(bundle.lock))
    inputs = [
        bundle.gemfile,
        *bundle.gemspecs,
        *project.existing(*_LOCK_FILES, ".bundle/config", ".ruby-version", "VERSION"),
    ]
    inputs += matching(tree, project.directory, "lib/**/version.rb")
    for name in re.findall(r"""(?:require_relative|eval_gemfile)[ (]+['"]([^'"]+)""", bundle.text):
        inputs += filter(None, [first(tree, project.directory, name, f"{name}.rb")])
    # Both files are code, so the set-up reads them again with the whole tree present.
    return Install(
        command,
        command,
        tuple(sorted(set(inputs))),
        setup="bundle install --local",
        locked=bool(bundle.lock),
    )


def _build(project: ProjectContext, bundle: _Bundle) -> Iterator[CheckSpec]:
    rakefile = project.first("Rakefile", "rakefile", "Rakefile.rb") or ""
    if bundle.gemspecs and re.search(r"bundler/gem_tasks|GemHelper", project.tree.text(rakefile)):
        yield CheckSpec(
            Kind.BUILD, "rake", bundle.run("rake build"), rakefile, project.directory, required=not project.has_ci
        )


def _linters(project: ProjectContext, bundle: _Bundle) -> Iterator[CheckSpec]:
    for each in tool_checks(
        project, "ruby", bundle.gemfile or "", lambda gem: bool(bundle.gemfile) and gem in bundle.gems
    ):
        yield each if each.environment else replace(each, command=bundle.run(each.command))


def _tests(project: ProjectContext, bundle: _Bundle) -> Iterator[CheckSpec]:
    own = [relative(path, project.directory) for path in project.files if path.endswith(".rb")]
    rakefile = project.first("Rakefile", "rakefile", "Rakefile.rb") or ""
    has_task = re.search(r"TestTask|task[ (]+:?['\"]?test\b|load_tasks", project.tree.text(rakefile))
    specs = [path for path in own if path.startswith("spec/") and path.endswith("_spec.rb")]
    minitest_specs = (
        bool(specs) and "minitest" in bundle.gems and not any(gem.startswith("rspec") for gem in bundle.gems)
    )
    if specs and not minitest_specs:
        yield CheckSpec(
            Kind.TESTS, "rspec", bundle.run("rspec"), folder_of(join(project.directory, specs[0])), project.directory
        )
    files = [path for path in own if path.startswith("test/") and _is_unit_test(path)]
    if has_task and (files or minitest_specs or not specs):
        yield CheckSpec(Kind.TESTS, "rake", bundle.run("rake test"), rakefile, project.directory)
    elif files:
        yield CheckSpec(Kind.TESTS, "ruby", bundle.run(_LOAD_TESTS), project.path("test"), project.directory)


PROJECT: Language = Language(
    name="ruby",
    manifests=MANIFESTS.files,
    versions=VERSIONS,
    plan=plan_project,
    has_tests=has_tests,
)
