"""Each package manager against an index on loopback that changes and then goes away.

A job installs the newest release of one package, prints its version, and passes only on the first.
"""

from dataclasses import dataclass, field
from datetime import timedelta

import pytest

from sealrun.languages.python.install import MANAGERS
from tests.registries import default_hosts, redirecting, registry
from tests.support import Repo, another_machine, workflow

pytestmark = [pytest.mark.engine, pytest.mark.slow]


@dataclass
class Case:
    language: str
    install: str
    # Prints the installed version.
    show: str
    # `@/` stands for the index's address.
    files: dict = field(default_factory=dict)
    setup: dict | None = None
    has_dates: bool = True


PROJECT = '[project]\nname = "demo"\nversion = "1"\nrequires-python = ">=3.10"\ndependencies = ["served"]\n'
PRINT = 'python -c "import served; print(served.VERSION)"'
PACKAGE = {"package.json": {"name": "demo", "dependencies": {"served": "*"}}}
REQUIRE = "node -p 'require(\"served\").version'"
POM = """<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>a</artifactId><version>1</version>
<dependencies><dependency><groupId>served</groupId><artifactId>served</artifactId><version>[1,)</version></dependency>
</dependencies></project>"""
GRADLE = """repositories { mavenCentral() }
configurations { wanted }
dependencies { wanted 'served:served:1.+' }
tasks.register('copy', Sync) { from configurations.wanted; into 'jars' }
"""
COMPOSER = """{"require": {"served/served": "*"}, "config": {"secure-http": false},
"repositories": [{"type": "composer", "url": "@/composer"}, {"packagist.org": false}]}"""
CSPROJ = """<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><TargetFramework>net8.0</TargetFramework>
<NuGetAudit>false</NuGetAudit></PropertyGroup>
<ItemGroup><PackageReference Include="served" Version="1.*" /></ItemGroup></Project>"""
NUGET = """<configuration><packageSources><clear />
<add key="own" value="@/nuget/index.json" allowInsecureConnections="true" /></packageSources></configuration>"""


def python_tool(name, settings=""):
    files = {"pyproject.toml": PROJECT + settings}
    return Case("python", f"uv tool install {MANAGERS[name]}; {name} install", f"{name} run {PRINT}", files)


def node_tool(package, name, run=""):
    return Case("node", f"npm install --global {package}; {name} install", run + REQUIRE, PACKAGE)


CASES = {
    "pip": Case("python", "pip install served", PRINT),
    "uv": Case("python", "uv sync", f"uv run {PRINT}", {"pyproject.toml": PROJECT}),
    "poetry": python_tool(
        "poetry", '[tool.poetry]\npackage-mode = false\nsource = [{name = "own", url = "@/simple/"}]\n'
    ),
    "pdm": python_tool("pdm", "[tool.pdm]\ndistribution = false\n"),
    "pipenv": Case(
        "python",
        f"uv tool install {MANAGERS['pipenv']}; pipenv install",
        f"pipenv run {PRINT}",
        {"Pipfile": '[packages]\nserved = "*"\n'},
    ),
    "npm": Case("node", "npm install", REQUIRE, PACKAGE),
    "pnpm": node_tool("pnpm@10.28.0", "pnpm"),
    "yarn 1": Case("node", "yarn install --registry @/node/", REQUIRE, PACKAGE),
    "yarn 4": Case(
        "node",
        "corepack enable; yarn install --no-immutable",
        f"yarn {REQUIRE}",
        {"package.json": PACKAGE["package.json"] | {"packageManager": "yarn@4.9.2"}},
    ),
    "bun": node_tool("bun@1.1.38", "bun"),
    "cargo": Case(
        "rust",
        "cargo fetch",
        "cargo run --quiet",
        {
            "Cargo.toml": '[package]\nname = "demo"\nedition = "2021"\n[dependencies]\nserved = "1"\n',
            "src/main.rs": 'fn main() { println!("{}", served::VERSION) }\n',
        },
    ),
    "go": Case(
        "go",
        "go get served.invalid/served@latest",
        "go run . 2>&1",
        {
            "go.mod": "module demo\n\ngo 1.21\n",
            "main.go": 'package main\nimport "served.invalid/served"\nfunc main() { println(served.Version) }\n',
        },
    ),
    "bundler": Case(
        "ruby",
        "bundle install",
        "bundle exec ruby -r served -e 'puts VERSION'",
        {"Gemfile": 'source "https://gems.invalid"\ngem "served"\n'},
    ),
    "maven": Case(
        "java",
        "mvn -B -q org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies",
        "unzip -p target/dependency/*.jar version",
        {"pom.xml": POM},
    ),
    "gradle": Case("java", "gradle copy", "unzip -p jars/*.jar version", {"build.gradle": GRADLE}),
    "composer": Case(
        "python",
        "composer install",
        "cat vendor/served/served/version",
        {"composer.json": COMPOSER},
        {"uses": "shivammathur/setup-php@v2", "with": {"php-version": "8.4"}},
    ),
    "nuget": Case(
        "python",
        "dotnet restore --packages packages",
        "ls packages/served",
        {"a.csproj": CSPROJ, "nuget.config": NUGET},
        {"uses": "actions/setup-dotnet@v4", "with": {"dotnet-version": "8.0.x"}},
        has_dates=False,
    ),
}


def release(index, version):
    index.add_wheel("served", version)
    index.add_npm("served", version)
    index.add_crate("served", {"src/lib.rs": f'pub const VERSION: &str = "{version}";'}, version)
    index.add_module("served.invalid/served", version, f'package served\nconst Version = "{version}"\n')
    index.add_gem("served", version)
    index.add_jar("served", version)
    index.add_composer("served", version)
    index.add_nuget("served", version)
    index.today += timedelta(days=1)


def seen(result):
    """Its exit code, the version that it printed, and whether a replay found every check the same."""
    assert "checks" in result.json, result
    (check,) = (each["id"] for each in result.json["checks"] if "version is" in (each["command"] or ""))
    assert result.check(check)["evidence"], result
    printed = result.log(check).rpartition("version is ")[2].strip()
    return result.code, printed, all(each["same"] for each in result.json["comparison"])


@pytest.mark.parametrize("manager", CASES)
def test_a_failure_replays_the_same_with_empty_caches(repo, tmp_path, manager):
    case, bundle, whole = CASES[manager], tmp_path / "bundle", tmp_path / "whole"
    test = {"name": "check", "run": f'found=$({case.show}); echo "version is $found"; test "$found" = 1.0.0'}
    with registry() as index:
        mirror = redirecting(index).as_mirror(case.language)
        if case.language == "java":
            index.upstream["maven"] = f"https://{default_hosts('maven', 'java')[0]}/maven2"
        files = {
            name: text.replace("@/", f"{index.url}/") if isinstance(text, str) else text
            for name, text in case.files.items()
        }
        repo.commit(files | workflow(case.install.replace("@/", f"{index.url}/"), test, setup=case.setup))
        run = ("--ci-job", "test", "--no-cache")
        # Later than the releases of the package managers themselves.
        index.today = index.today.replace(year=2090)
        release(index, "1.0.0")
        if not case.has_dates:
            assert repo.run(*run, env=mirror).code == 0
        release(index, "1.1.0")
        if case.has_dates:
            dated = repo.run(*run, "--as-of", "2090-01-01", env=mirror)
            assert seen(dated) == (0, "1.0.0", True), dated
        cold = repo.run(*run, env=mirror)
        assert seen(cold) == (1, "1.1.0", True), cold
        moved = {
            (each["name"].rpartition("/")[2], each["after"].strip("v"))
            for check in cold.json["checks"]
            for each in check["moved"]
        }
        assert moved == {("served", "1.1.0")}
        # This one starts from the first's download cache, and its record must do for a replay that has none.
        warm = repo.run(*run, env=mirror)
        assert seen(warm) == (1, "1.1.0", True), warm
        repo.sealrun("evidence", "export", "-o", bundle)
        repo.sealrun("evidence", "export", "-o", whole, "--with-downloads")
        release(index, "1.2.0")
        other = Repo(tmp_path / "other")
        replayed = other.sealrun("replay", bundle, "--json", env=mirror | another_machine(tmp_path / "second"))
        assert seen(replayed) == (1, "1.1.0", True), replayed
    third = Repo(tmp_path / "third")
    replayed = third.sealrun("replay", whole, "--json", "--offline", env=another_machine(tmp_path / "offline"))
    assert seen(replayed) == (1, "1.1.0", True), replayed
