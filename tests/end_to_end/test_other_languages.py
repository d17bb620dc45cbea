"""C, PHP and .NET projects run through their CI. None of these asks Packagist or NuGet for anything."""

import pytest

from tests.end_to_end.test_ci_jobs import by_step
from tests.planning.test_other_languages import SETUP_DOTNET, SETUP_PHP, uses
from tests.planning.workflows import CHECKOUT, job, workflows

pytestmark = pytest.mark.engine

CMAKE = "cmake_minimum_required(VERSION 3.16)\nproject(demo C)\nenable_testing()\nadd_executable(demo demo.c)\n"
COMPOSER = {"description": "demo", "repositories": [{"packagist.org": False}], "autoload": {"files": ["sum.php"]}}
CSPROJ = """<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup><OutputType>Exe</OutputType><TargetFramework>net8.0</TargetFramework></PropertyGroup>{}
</Project>"""
SOURCES = "<configuration><packageSources><clear/>{}</packageSources></configuration>"


def named(**scripts):
    return [{"name": name, "run": script} for name, script in scripts.items()]


def errors(run):
    return [each for each in run.json["checks"] if each["status"] == "error"]


def test_custom_steps_alone_decide_and_an_empty_suite_is_no_pass(repo):
    def verdict(script):
        run = repo.commit({"check": f"#!/bin/sh\n{script}\n"} | workflows(all=job(CHECKOUT, "./check"))).run()
        assert {each["kind"] for each in run.json["checks"] if each["status"] != "not_applicable"} == {"custom"}
        return run.json["verdict"]

    assert verdict("echo 'OK (1 test, 1 assertion)'") == "pass"
    assert verdict("exit 1") == "fail"
    assert verdict("echo 'No tests executed!'") == "incomplete"


@pytest.mark.slow
def test_c(repo):
    steps = named(
        versions="cmake --version | grep 3.28; ninja --version | grep 1.12.1; cc -dumpversion | grep 13",
        build="cmake -GNinja -B out && cmake --build out",
        suite="ctest --test-dir out",
    )
    tools = uses("lukka/get-cmake@latest", cmakeVersion="~3.28.0", ninjaVersion="1.12.1")
    set_up = (CHECKOUT, tools, uses("seanmiddleditch/gha-setup-ninja@v6"), uses("egor-tensin/setup-gcc@v1"))
    files = {"CMakeLists.txt": CMAKE + "add_test(NAME one COMMAND demo)\n", "demo.c": "int main(void) { return 0; }"}
    run = repo.commit(files | workflows(all=job(*set_up, *steps))).run()
    assert (run.code, run.check(".:tests")["tests"]["passed"]) == (0, 1), run
    run = repo.commit({"demo.c": "int main(void) { return 1; }"}).run()
    assert (run.code, run.check(".:tests")["failed_tests"]) == (1, ["one"]), run
    run = repo.commit({"CMakeLists.txt": CMAKE}).run()
    assert run.code == 3 and "no test ran" in run.check(".:tests")["reason"], run


@pytest.mark.slow
def test_c_that_only_the_runners_older_gcc_accepts(repo):
    files = {"demo.c": "int main(void) { return abs(0); }"}
    run = repo.commit(files | workflows(all=job(CHECKOUT, "gcc demo.c && ./a.out"))).run()
    assert run.code == 0, run


@pytest.mark.slow
def test_php(repo):
    inputs = {"extensions": "none, pdo_sqlite", "coverage": "none", "ini__values": "precision=5, user_agent='a,b=c'"}
    steps = named(
        settings="""php -r 'echo ini_get("precision"), ini_get("user_agent"), PHP_VERSION;' | grep 5a,b=c8.4""",
        extensions="php -m | grep pdo_sqlite; if php -m | grep -iE 'xdebug|mbstring'; then exit 1; fi",
        check="""php -r 'require "vendor/autoload.php"; exit(sum(1, 2) - 3);'""",
    )
    set_up = (CHECKOUT, uses(SETUP_PHP, php__version="8.4", **inputs), uses("ramsey/composer-install@v3"))
    files = {"composer.json": COMPOSER, "sum.php": "<?php function sum($a, $b) { return $a + $b; }"}
    run = repo.commit(files | workflows(all=job(*set_up, *steps))).run()
    assert run.code == 0, run
    run = repo.commit({"sum.php": "<?php function sum($a, $b) { return $a * $b; }"}).run()
    assert (run.code, by_step(run)["check"]) == (1, "failed"), run
    # The proxy refuses this host to an untrusted run without looking it up.
    source = {"type": "composer", "url": "https://packages.invalid"}
    needy = COMPOSER | {"require": {"some/thing": "*"}, "repositories": [source, *COMPOSER["repositories"]]}
    run = repo.commit({"composer.json": needy}).branch("change").commit().run("--untrusted", "--base", "main")
    assert run.code == 3 and "--allow-host packages.invalid" in errors(run)[0]["hint"], run


@pytest.mark.slow
def test_php_from_conda_forge_with_a_tool_and_composers_own_action(repo):
    tool = {"name": "phpstan/phpstan", "version": "2.1.0", "bin": ["phpstan"]}
    sources = named(
        sources="mkdir -p ~/.config/composer\n"
        'jq -n --arg url "$PWD/tool" \'{repositories: [{type: "path", $url}, {"packagist.org": false}]}\''
        " > ~/.config/composer/config.json"
    )
    set_up = (uses(SETUP_PHP, php__version="8.5", tools="composer:v2, phpstan:2"), uses("php-actions/composer@v6"))
    files = {"composer.json": COMPOSER, "sum.php": "", "tool/composer.json": tool}
    files["tool/phpstan"] = "#!/usr/bin/env php\n<?php echo PHP_VERSION;"
    steps = named(check="phpstan | grep ^8.5; test -f vendor/autoload.php; composer show -p | grep '^php  *8.5'")
    offline = job(CHECKOUT, *sources, *set_up, *steps, env={"COMPOSER_DISABLE_NETWORK": "1"})
    run = repo.commit(files | workflows(all=offline)).run()
    assert run.code == 0, run


@pytest.mark.slow
def test_dotnet(repo):
    files = {"demo.csproj": CSPROJ.format(""), "nuget.config": SOURCES.format(""), "Demo.cs": "return 0;"}
    steps = named(build="dotnet build -o out", check="out/demo")
    run = repo.commit(files | workflows(all=job(CHECKOUT, uses(SETUP_DOTNET, dotnet__version="8.0.x"), *steps))).run()
    assert run.code == 0, run
    package = '<ItemGroup><PackageReference Include="Some.Thing" Version="1.0.0"/></ItemGroup>'
    source = '<add key="own" value="https://packages.invalid/index.json"/>'
    run = repo.commit({"demo.csproj": CSPROJ.format(package), "nuget.config": SOURCES.format(source)}).run()
    assert run.code == 3 and "network: [packages.invalid]" in errors(run)[0]["hint"], run
