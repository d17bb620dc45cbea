"""Changes that a tool's own cache does not notice. The second run of each must fail, as a fresh clone would."""

import pytest

from tests.engines import lock
from tests.registries import registry, tarball
from tests.support import config, workflow

pytestmark = pytest.mark.engine
ONLY_TESTS = {".": {"skip": ["build", "types", "lint", "format"]}}


def fails_after(repo, change, check, *flags, env=None):
    assert (first := repo.run(*flags, env=env)).code == 0, first
    second = repo.commit(change).run(*flags, env=env)
    assert second.statuses[check] == "failed", second
    return second.log(check)


@pytest.mark.slow
@pytest.mark.parametrize("in_ci", [False, True], ids=["default", "job"])
def test_a_go_dependency_that_includes_a_file_of_the_checkout(repo, in_ci):
    script = r"""
        mkdir -p /tmp/dep
        echo 'module dep' > /tmp/dep/go.mod
        printf 'package dep\n// #include "%s/limit"\nimport "C"\n' $PWD > /tmp/dep/a.go
        echo 'func Limit() int { return C.LIMIT }' >> /tmp/dep/a.go
    """
    test = 'package a\nimport ("dep"; "testing")\nfunc TestA(t *testing.T) { if dep.Limit() != 1 { t.Fail() } }\n'
    command = "sh make-dependency && go test ./..."
    repo.commit(
        {
            "go.mod": "module a\n\ngo 1.22\n",
            "make-dependency": script + "    go mod edit -require dep@v0.0.0 -replace dep=/tmp/dep\n",
            "a_test.go": test,
            "limit": "#define LIMIT 1\n",
            **(workflow(command) if in_ci else config({"test": command}, projects=ONLY_TESTS)),
        }
    )
    assert "FAIL: TestA" in fails_after(repo, {"limit": "#define LIMIT 2\n"}, ".:tests", "--only", "tests")


def crate_that_reads(source, declared):
    build = f"""
        use std::{{env, fs}};
        fn main() {{
            let path = {source};
            println!("cargo:{declared}", path);
            println!("cargo:rustc-env=LIMIT={{}}", fs::read_to_string(&path).unwrap_or("absent".into()));
        }}
    """
    return {"build.rs": build, "src/lib.rs": 'pub const LIMIT: &str = env!("LIMIT");'}


USES_CRATE = {
    "Cargo.toml": '[package]\nname = "demo"\nedition = "2021"\n[dependencies]\nreader = "1"\n',
    "src/lib.rs": '#[test]\nfn limit() { assert_eq!(reader::LIMIT, "1") }\n',
    "limit": "1",
}
BY_VARIABLE = crate_that_reads('env::var("CONF").unwrap()', "rerun-if-env-changed=CONF{:.0}")
BY_PATH = crate_that_reads('env::var("OUT_DIR").unwrap() + "/../../../../../limit"', "rerun-if-changed={}")


@pytest.mark.slow
@pytest.mark.parametrize("in_ci", [False, True], ids=["default", "job"])
@pytest.mark.parametrize("crate", [BY_VARIABLE, BY_PATH], ids=["variable", "path"])
def test_a_crate_whose_build_script_reads_the_checkout(repo, crate, in_ci):
    variable = {".cargo/config.toml": '[env]\nCONF = {value = "limit", relative = true}\n'}
    checks = workflow("cargo test --lib") if in_ci else config({"test": "cargo test --lib"}, projects=ONLY_TESTS)
    repo.commit(USES_CRATE | checks | (variable if crate is BY_VARIABLE else {}))
    with registry() as served:
        served.add_crate("reader", crate)
        log = fails_after(repo, {"limit": "2"}, ".:tests", "--only", "tests", env=served.as_mirror("rust"))
    assert 'left: "2"' in log


@pytest.mark.slow
def test_a_variable_that_a_build_script_does_not_declare(repo):
    crate = crate_that_reads('env::var("CONF").unwrap()', "rerun-if-changed=build.rs{:.0}")

    def job(folder):
        return workflow(f"echo -n {folder} > /tmp/{folder}", "cargo test --lib", env={"CONF": f"/tmp/{folder}"})

    with registry() as served:
        served.add_crate("reader", crate)
        fails_after(
            repo.commit(USES_CRATE | job(1)), job(2), ".:tests", "--only", "tests", env=served.as_mirror("rust")
        )


BACKEND = """
    import zipfile
    def build_wheel(folder, *_, **__):
        with zipfile.ZipFile(f"{folder}/own-1-py3-none-any.whl", "w") as wheel:
            wheel.write("own.py")
            wheel.writestr("own-1.dist-info/METADATA", "Metadata-Version: 2.1\\nName: own\\nVersion: 1\\n")
            wheel.writestr("own-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
            wheel.writestr("own-1.dist-info/RECORD", "own.py,,\\n")
        return "own-1-py3-none-any.whl"
"""
SDIST = "tar -czf dist/own-1.tar.gz own-1"
WHEEL = "(cd own-1 && python -c 'import backend; backend.build_wheel(\"../dist\")')"


@pytest.mark.slow
def test_a_python_package_that_the_job_builds_and_installs_by_name(repo):
    installs = [
        f"{SDIST}; pip install --target 0 own@file://$PWD/dist/own-1.tar.gz",
        "uv pip install --target 1 --no-index --find-links dist own",
        f"rm dist/*; {WHEEL}; uv pip install --target 2 --no-index --find-links dist own",
        "uv pip install --target 3 ./own-1",
    ]
    files = {
        "own-1/pyproject.toml": '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n',
        "own-1/backend.py": BACKEND,
        "own-1/own.py": "old\n",
    }
    look = {"name": "test", "run": "cat [0-3]/own.py; grep -q old 0/own.py"}
    repo.commit(files | workflow("mkdir dist", *installs, look))
    assert repo.run("--ci-job", "test").code == 0
    result = repo.commit({"own-1/own.py": "new\n"}).run("--ci-job", "test")
    assert (result.code, result.log(result.json["ci"][-1]["check"])) == (1, "new\n" * 4), result


def test_an_install_inherits_only_downloads(repo):
    def installing(name):
        folder = "~/.cache/pypoetry/virtualenvs"
        return config({"deps": f"mkdir -p {folder}; touch {folder}/{name}", "test": f"ls {folder}/needed"})

    fails_after(repo.commit(installing("needed")), installing("other"), ".:tests")


@pytest.mark.slow
def test_an_archive_in_the_tree_that_no_longer_fits_the_lock_file(repo):
    def archive(text):
        return {"own.tgz": tarball("package", {"package.json": {"name": "own", "version": "1.0.0"}, "index.js": text})}

    package = {"name": "demo", "dependencies": {"own": "file:own.tgz"}, "scripts": {"test": "node -r own -e 0"}}
    lock(repo.commit({"package.json": package, **archive("")}), "node", "npm install", "package-lock.json")
    assert "EINTEGRITY" in fails_after(repo, archive("throw 1"), ".:deps")


@pytest.mark.slow
@pytest.mark.parametrize("manager", ["pnpm@10.28.0", "bun@1.2.20"])
def test_a_node_dependency_that_an_install_changes(repo, manager):
    """pnpm stores what a dependency's script wrote. Bun's cache shares its files with node_modules."""
    name = manager.partition("@")[0]
    append = 'node -e \'fs.appendFileSync("index.js", ";" + fs.readFileSync("/sealrun/repo/patch"))\''
    with registry() as served:
        served.add_npm("patched", "1.0.0", scripts={"postinstall": append})
        package = {
            "name": "demo",
            "dependencies": {"patched": "1.0.0"},
            "pnpm": {"onlyBuiltDependencies": ["patched"]},
            "trustedDependencies": ["patched"],
        }
        steps = [
            f"npm install --global {manager}",
            f"{name} install --registry {served.url}/node/",
            {"name": "test", "run": "node -e 'process.exit(!require(\"patched\").mended + 0)'"},
        ]
        repo.commit({"package.json": package, "patch": "exports.mended = 1", **workflow(*steps)})
        env = {"npm_config_@any:registry": served.url, "BUNDLE_MIRROR__ALL": served.url}
        fails_after(repo, {"patch": "exports.other = 1"}, ".:tests", "--only", "tests", env=env)
