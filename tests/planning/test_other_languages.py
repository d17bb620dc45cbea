"""Plans for C, PHP and .NET, which run only through their CI."""

import pytest

from sealrun.model.plan import Kind
from tests.planning.plans import Planned
from tests.planning.workflows import CHECKOUT, job, workflows

SETUP_PHP, SETUP_DOTNET = "shivammathur/setup-php@v2", "actions/setup-dotnet@v4"


def uses(action, **inputs):
    return {"uses": action, "with": {name.replace("__", "-"): value for name, value in inputs.items()}}


def image_of(planned):
    return planned.environment(next(iter(planned.commands))).image


def refusals(planned):
    return [step.unsupported for step in planned.steps.values() if step.unsupported]


def matrix_of(*versions):
    return {"strategy": {"matrix": {"version": list(versions)}}}


def gaps(planned):
    return sorted({each.ruling.gap for each in planned.plan.jobs if each.ruling})


def test_a_matrix_runs_the_ends_that_can_be_had_and_names_the_rest(repo):
    php = uses(SETUP_PHP, php__version="${{ matrix.version }}")
    test = job(CHECKOUT, php, "composer install", "./check", **matrix_of(8.0, "8.2", "8.4", "8.5", "nightly"))
    planned = Planned(repo, workflows(test=test))
    assert [each.cell for each in planned.plan.jobs if not each.ruling and each.cell != "nightly"] == ["8.5", "8.4"]
    assert {"PHP 8", "PHP 8.2"} <= set(gaps(planned))
    assert planned.steps[".:deps@php-8.4"].installs


@pytest.mark.parametrize(
    ("action", "key", "versions", "left_out"),
    [
        (SETUP_DOTNET, "dotnet-version", ["2.2.x", "6.0.x", "8.0.x", "9.0.x"], [".NET 2.2", ".NET 8.0"]),
        ("egor-tensin/setup-gcc@v1", "version", [9, 12, 13, 14], ["GCC 13", "GCC 9"]),
    ],
)
def test_other_toolchains_thin_a_matrix_too(repo, action, key, versions, left_out):
    step = {"uses": action, "with": {key: "${{ matrix.version }}"}}
    planned = Planned(repo, workflows(test=job(step, "./check", **matrix_of(*versions))))
    assert (gaps(planned), refusals(planned)) == (left_out, [])


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        (uses(SETUP_PHP, php__version="8.3"), "PHP 8.3 cannot be had"),
        (uses(SETUP_PHP, php__version="8.4", extensions="intl, swoole"), "with swoole"),
        (uses(SETUP_PHP, php__version="8.4", extensions="redis-5.3.7"), "with redis-5.3.7"),
        (uses(SETUP_PHP, php__version="8.5", coverage="xdebug"), "with xdebug"),
        (uses(SETUP_PHP, php__version="8.5", extensions=":intl"), "without intl"),
        (uses(SETUP_PHP, php__version="8.1", tools="phpstan"), "with Composer"),
        (uses(SETUP_PHP, php__version="8.4", tools="composer:v1"), "Composer v1 cannot be had"),
        (uses(SETUP_PHP, php__version="8.4", tools="blackfire"), "no source for the tool"),
        (uses("php-actions/composer@v6", php_version="8.2"), "PHP 8.2 cannot be had"),
        (uses(SETUP_DOTNET, dotnet__version="9.0.3xx"), "lacks that feature band"),
        (uses(SETUP_DOTNET, dotnet__version="10.0.100-rc.1"), "no released SDK"),
        (uses(SETUP_DOTNET, dotnet__version="8.0.x", workloads="maui"), "workloads: maui"),
        (uses("egor-tensin/setup-clang@v1", version="12"), "Clang 12 cannot be had"),
    ],
)
def test_what_cannot_be_had_is_unsupported_and_blocks_the_job(repo, step, reason):
    planned = Planned(repo, workflows(test=job(step, "./check")))
    assert reason in refusals(planned)[0]
    assert [each.disposition for each in planned.plan.ci] == ["unsupported", "unsupported"]
    assert not any(each.image.toolchains for each in planned.plan.environments)


@pytest.mark.parametrize(
    ("version", "sdk", "expected"),
    [
        ("6.x\n8.0.2xx", None, [("6.0",), ("8.0.204",)]),
        ("8.0.401", None, [("8.0.401", "8.0.408", "8.0")]),
        ("", {"version": "8.0.200"}, [("8.0.200", "8.0.204")]),
        ("", {"version": "8.0.200", "rollForward": "disable"}, [("8.0.200",)]),
        ("", {"version": "8.0.200", "rollForward": "latestFeature"}, [("8.0",)]),
        ("8.0.x", {"version": "8.0.400"}, [("8.0",)]),
        ("8.0.x", {"version": "8.0.100"}, [("8.0",), ("8.0.100",)]),
    ],
)
def test_the_sdks_of_dotnet(repo, version, sdk, expected):
    files = {"global.json": {"sdk": sdk}} if sdk else {}
    planned = Planned(repo, files, workflows(test=job(uses(SETUP_DOTNET, dotnet__version=version), "dotnet build")))
    assert [each.versions for each in image_of(planned).toolchains] == expected


def test_php_takes_its_version_from_the_project_and_its_extensions_from_debian(repo):
    files = {"composer.json": {"config": {"platform": {"php": "8.4.3"}}}}
    step = uses(SETUP_PHP, extensions="pdo-sqlite, Redis", coverage="pcov")
    image = image_of(Planned(repo, files, workflows(test=job(step, "php check.php"))))
    assert not image.toolchains
    assert {"php-cli", "php-mbstring", "php-sqlite3", "php-redis", "php-pcov", "composer"} <= set(image.packages)


def test_the_compiler_and_generator_that_cmake_is_told_to_use_are_in_the_image(repo):
    steps = ({"run": "cmake -GNinja -B a", "env": {"CC": "clang"}}, "cmake -DCMAKE_CXX_COMPILER=/usr/bin/g++-12 -B b")
    image = image_of(Planned(repo, workflows(test=job(*steps))))
    assert set(image.packages) == {"cmake", "ninja-build", "clang", "libclang-rt-dev", "g++-12"}


def test_composers_actions_are_installs(repo):
    lowest = uses("ramsey/composer-install@v3", dependency__versions="lowest", composer__options="--no-dev")
    planned = Planned(repo, workflows(test=job(lowest, uses("php-actions/composer@v6", dev="no"), "./check")))
    first, second = (step for step in planned.steps.values() if step.kind is Kind.DEPS)
    assert first.command == "composer update --prefer-lowest --prefer-stable --no-interaction --no-progress --no-dev"
    assert second.command.endswith(" composer install --no-dev --no-interaction")
    assert first.installs and second.installs


def test_an_untrusted_change_may_use_these_toolchains(repo):
    repo.commit(workflows(test=job("./check"))).branch("change")
    steps = (
        uses(SETUP_PHP, php__version="8.4", extensions="imagick"),
        uses("php-actions/composer@v6"),
        uses(SETUP_DOTNET, dotnet__version="8.0.x"),
        uses("egor-tensin/setup-clang@v1", version="19"),
        uses("hendrikmuhs/ccache-action@v1"),
    )
    planned = Planned(repo, workflows(test=job("./check"), more=job(*steps, "./check")), base="main", untrusted=True)
    image = max((each.image for each in planned.plan.environments), key=lambda each: len(each.packages))
    assert {each.name for each in image.toolchains} == {"conda-php--8-5", "conda-dotnet--8-0"}
    assert {"php-imagick", "clang-19", "libclang-rt-19-dev", "ccache"} <= set(image.packages)
