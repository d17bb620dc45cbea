"""Random histories whose edits are those that a cache is most likely to miss.

Each project keeps numbers in `parts`, a file each, and its tests print their sum and fail when it divides by three.
"""

import os
import random
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass

from tests.support import GIT_ENV, config

EDITS = ("same size", "revert", "rename", "delete", "add", "mode", "lock", "toolchain", "elsewhere")


@dataclass
class Project:
    # The files that follow from the parts' names, the lock's number and the toolchain's.
    frame: Callable[[list[str], int, int], dict]
    part: Callable[[str, int], dict]


SEEN = (
    "find . -name .git -prune -o ! -type d -printf '%p %y %m ' -exec cksum {} \\; | sort | cksum\n"
    'echo "seen $(git status --porcelain) $(git ls-files -s | cksum) $(git describe --tags --always)"'
)
SUM = 'sum=0; for n in $(cat parts/*); do sum=$((sum + n)); done; echo "sum=$sum $TOOL"; [ $((sum % 3)) != 0 ]'


def _shell(names, lock, toolchain):
    commands = {"build": "cat parts/* > built", "lint": SEEN, "test": f"{SEEN}\n{SUM}"}
    filler = {f"filler/{number}": f"{number}\n" for number in range(120)}
    return config(commands, env={"TOOL": str(toolchain)}) | {"lock": str(lock), ".gitignore": "built\n"} | filler


def _rust(names, lock, toolchain):
    total = " + ".join(f"{name}::value()" for name in names)
    modules = "".join(f'#[path = "../../parts/{name}.rs"]\nmod {name};\n' for name in names)
    return {
        "Cargo.toml": f"""
            [package]
            name = "outer"
            version = "1.0.0"
            edition = "2021"
            [dependencies]
            inner-sum = {{ path = "inner" }}
            itoa = "=1.0.{10 + lock % 2}"
            [workspace]
        """,
        "inner/Cargo.toml": '[package]\nname = "inner-sum"\nversion = "1.0.0"\nedition = "2021"\n',
        "inner/src/lib.rs": f"{modules}pub fn sum() -> u32 {{\n    {total}\n}}\n",
        # It reads more than it tells cargo of.
        "build.rs": """
            fn main() {
                println!("cargo:rerun-if-changed=build.rs");
                println!("cargo:rustc-env=PARTS={}", std::fs::read_dir("parts").unwrap().count());
            }
        """,
        "src/main.rs": """
            fn main() {}

            #[test]
            fn sum() {
                let sum = inner_sum::sum();
                println!("\\nsum={} {}", itoa::Buffer::new().format(sum), env!("PARTS"));
                assert!(sum % 3 != 0);
            }
        """,
        **config(
            {"build": "cargo build", "test": "cargo test -- --nocapture"},
            projects={".": {"skip": ["lint", "format", "types"]}},
            **({"toolchains": {"rust": "1.95"}} if toolchain % 2 else {}),
        ),
    }


def _go(names, lock, toolchain):
    return {
        "go.mod": f"module example.invalid/demo\n\ngo 1.{21 + lock % 2}\n",
        "parts/sum.go": f"package parts\n\nfunc Sum() int {{ return {' + '.join(names)} }}\n",
        "demo_test.go": """
            package demo

            import (
            \t"fmt"
            \t"testing"

            \t"example.invalid/demo/parts"
            )

            func TestSum(t *testing.T) {
            \tfmt.Printf("sum=%d\\n", parts.Sum())
            \tif parts.Sum()%3 == 0 {
            \t\tt.Fail()
            \t}
            }
        """,
        # Without -count=1, so that a result from Go's own cache would show.
        **config({"test": "go test -v ./..."}, **({"toolchains": {"go": "1.25"}} if toolchain % 2 else {})),
    }


def _python(names, lock, toolchain):
    uses = "".join(f"from parts import {name}\n\n{name}.value + 1\n" for name in names)
    return {
        "requirements.txt": f"six==1.{16 + lock % 2}.0\nmypy\n",
        "mypy.ini": "[mypy]\nfiles = main.py\n",
        "main.py": uses,
        "parts/__init__.py": "",
        **config({"test": "python main.py"}, **({"toolchains": {"python": "3.12"}} if toolchain % 2 else {})),
    }


def _node(names, lock, toolchain):
    uses = "".join(f'import {{ value as {name} }} from "./parts/{name}";\n{name}.toFixed();\n' for name in names)
    return {
        "package.json": {"name": "demo", "devDependencies": {"typescript": f"5.{6 + lock % 2}.3"}},
        "tsconfig.json": {"compilerOptions": {"strict": True, "types": []}, "files": ["main.ts"]},
        "main.ts": uses,
        **config({"test": "true"}, **({"toolchains": {"node": "22"}} if toolchain % 2 else {})),
    }


def _ruby(names, lock, toolchain):
    uses = "".join(f'require_relative "parts/{name}"\n' for name in names)
    check = f'sum = {" + ".join(name.upper() for name in names)}\nputs "sum=#{{sum}}"\nexit(sum % 3 != 0)\n'
    return {
        "Gemfile": f'# {lock} {toolchain}\ngem "rake"\n',
        "main.rb": uses + check,
        **config({"test": "ruby main.rb"}),
    }


def _java(names, lock, toolchain):
    total = " + ".join(f"{name}.value()" for name in names)
    main = f'int sum = {total}; System.out.println("sum=" + sum); System.exit(sum % 3 == 0 ? 1 : 0);'
    commands = {"build": "javac -d out -sourcepath parts Main.java", "test": "java -cp out Main"}
    return {
        "Main.java": f"class Main {{ public static void main(String[] a) {{ {main} }} }} // {lock} {toolchain}\n",
        **config(commands, toolchains={"java": "17"}),
    }


def _typed(number):
    """Text where a number belongs, for a third of them, and always three characters."""
    return f"10{number}" if number % 3 else f'"{number}"'


PROJECTS = {
    "shell": Project(_shell, lambda name, n: {f"parts/{name}": f"{n}\n"}),
    "rust": Project(_rust, lambda name, n: {f"parts/{name}.rs": f"pub fn value() -> u32 {{\n    {n}\n}}\n"}),
    "go": Project(_go, lambda name, n: {f"parts/{name}.go": f"package parts\n\nconst {name} = {n}\n"}),
    "python": Project(_python, lambda name, n: {f"parts/{name}.py": f"value = {_typed(n)}\n"}),
    "node": Project(_node, lambda name, n: {f"parts/{name}.ts": f"export const value = {_typed(n)};\n"}),
    "ruby": Project(_ruby, lambda name, n: {f"parts/{name}.rb": f"{name.upper()} = {n}\n"}),
    "java": Project(
        _java, lambda name, n: {f"parts/{name}.java": f"class {name} {{ static int value() {{ return {n}; }} }}"}
    ),
}


def history(repo, project, seed, edits):
    """Commits a start, and then each edit in a shuffled order, all in the same second. It yields after each."""
    chance = random.Random(seed)
    state = {"parts": {"a0": 1, "a1": 1, "a2": 2}, "executable": (), "lock": 0, "toolchain": 0, "note": 0}
    states = []
    for number, edit in enumerate(["start", *chance.sample(edits, len(edits))], 3):
        parts, name = dict(state["parts"]), chance.choice(sorted(state["parts"]))
        state = {**state, "parts": parts}
        if edit == "same size":
            parts[name] = chance.choice([digit for digit in range(1, 10) if digit != parts[name]])
        elif edit == "revert":
            state = chance.choice(states[:-1] or states)
        elif edit in ("rename", "add"):
            parts[f"a{number}"] = parts.pop(name) if edit == "rename" else chance.choice([1, 2, 4, 5])
        elif edit == "delete" and len(parts) > 1:
            del parts[name]
        elif edit == "mode":
            state["executable"] = {name}.symmetric_difference(state["executable"])
        elif edit != "start":
            state[edit if edit in state else "note"] += 1
        states.append(state)
        _commit(repo, project, state, edit)
        yield edit


def _commit(repo, project, state, message):
    shutil.rmtree(repo.path / "parts", ignore_errors=True)
    repo.write(project.frame(sorted(state["parts"]), state["lock"], state["toolchain"]) | {"NOTE": str(state["note"])})
    for name, value in state["parts"].items():
        for path in repo.write(files := project.part(name, value)) and files:
            (repo.path / path).chmod(0o755 if name in state["executable"] else 0o644)
    repo.git("add", "-A")
    dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "1700000000 +0000")
    command = ["git", "-C", repo.path, "commit", "-q", "--allow-empty", "-m", message]
    subprocess.run(command, env=os.environ | GIT_ENV | dates, check=True)
