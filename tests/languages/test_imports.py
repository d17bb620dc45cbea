import pytest

from sealrun.languages.import_graph import ImportGraph

# In each, the first file reaches all the others but `unrelated`.
PROJECTS = {
    "python": {
        "tests/test_a.py": "import os\nfrom demo.core import run\nimport helper as h\n",
        "tests/helper.py": "import importlib\nimportlib.import_module('demo.late')\n",
        "conftest.py": "run([sys.executable, '-m', 'demo'])\n",
        "src/demo/__main__.py": "",
        "src/demo/__init__.py": "",
        "src/demo/core.py": "from . import near\nfrom .deep.inner import *\n",
        "src/demo/near.py": "",
        "src/demo/late.py": "",
        "src/demo/deep/inner.py": "def f():\n    from ..upper import x\n",
        "src/demo/upper.py": "",
        "src/demo/unrelated.py": "",
    },
    "node": {
        "test/a.test.js": 'import { a } from "../dist/index.js";\nconst b = require("member");\n',
        "src/index.ts": 'export * from "./folder";\nimport type { T } from "@/types";\nawait import("./late.js");\n',
        "src/folder/index.tsx": 'import data from "./data.json";\n',
        "src/folder/data.json": "{}",
        "src/types.d.ts": "",
        "src/late.ts": "",
        "packages/member/main.js": "",
        "packages/member/package.json": {"name": "member", "main": "main.js"},
        "tsconfig.json": {"compilerOptions": {"paths": {"@/*": ["src/*"]}}},
        "src/unrelated.ts": "",
    },
    "go": {
        "a_test.go": "package demo\n",
        "a.go": 'package demo\nimport (\n"fmt"\nx "example.invalid/demo/inner"\n)\n',
        "inner/b.go": "package inner\n",
        "inner/unrelated_test.go": "package inner\n",
        "go.mod": "module example.invalid/demo\n",
        "other/unrelated.go": "package other\n",
    },
    "rust": {
        "tests/a.rs": "mod common;\n#[test]\nfn a() { assert!(my_demo::yes()); }\n",
        "tests/common/mod.rs": "",
        "src/lib.rs": "mod first;\n",
        "src/first.rs": "mod second;\nuse crate::{far::Thing, other};\n",
        "src/first/second.rs": "",
        "src/far/mod.rs": "",
        "src/other.rs": "",
        "Cargo.toml": '[package]\nname = "my-demo"\n',
        "src/bin/unrelated.rs": "",
    },
    "ruby": {
        "spec/a_spec.rb": 'require "demo"\nUserAccount.new\n',
        "spec/spec_helper.rb": "",
        "lib/demo.rb": 'require_relative "demo/core"\n',
        "lib/demo/core.rb": "",
        "app/models/user_account.rb": "",
        "lib/unrelated.rb": "",
    },
    "shell": {"test.sh": ". ./lib.sh\n", "lib.sh": "grep x data/value.txt\n", "data/value.txt": "", "unrelated.sh": ""},
}
MANIFESTS = ("package.json", "tsconfig.json", "go.mod", "Cargo.toml")


@pytest.mark.parametrize("files", PROJECTS.values(), ids=PROJECTS)
def test_a_file_reaches_what_it_imports_and_no_more(repo, files):
    with repo.commit(files).tree() as tree:
        reached = ImportGraph(tree).reach([next(iter(files))])
    assert set(reached) == {path for path in files if "unrelated" not in path and not path.endswith(MANIFESTS)}


def test_importers_are_the_direct_ones(repo):
    with repo.commit(PROJECTS["python"]).tree() as tree:
        assert ImportGraph(tree).importers(["src/demo/near.py"]) == ["src/demo/core.py"]
