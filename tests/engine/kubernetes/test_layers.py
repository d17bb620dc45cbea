"""The programs that run inside pods, on this machine's own file system."""

import json
import os
import stat
import subprocess
import sys
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sealrun.engine.kubernetes.inside import layers
from sealrun.engine.kubernetes.inside.store import Store
from sealrun.engine.kubernetes.inside.workspace import Workspace
from sealrun.source import archive
from tests.support import ROOT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="they run in Linux pods only")
NAMES = st.sampled_from(["a", "b", "a/a", "a/b", "b/a", "a/a/b"])
EDITS = st.builds(
    lambda form, name, other: form.format(name, other),
    st.sampled_from(
        [
            "rm -rf {0}; mkdir -p {0}",
            "rm -rf {0}",
            "echo {1} >> {0}",
            "mv {0} {1}",
            "ln {0} {1}",
            "ln -sfn {1} {0}",
            "chmod 750 {0}",
        ]
    ),
    NAMES,
    NAMES,
)


def layer_of(folder, *members):
    folder.mkdir(parents=True)
    (folder / layers.ARCHIVE).write_bytes(b"".join(members) + archive.END)
    return folder


def unpacked(root, stack):
    root.mkdir()
    workspace = Workspace(root, layers.stacked(stack))
    workspace.unpack()
    return workspace


def contents(root):
    found = {}
    for path in root.rglob("*"):
        status = path.lstat()
        data = path.readlink() if path.is_symlink() else path.read_bytes() if stat.S_ISREG(status.st_mode) else None
        found[str(path.relative_to(root))] = (status.st_mode, status.st_mtime_ns, data)
    return found


@settings(max_examples=15)
@given(st.lists(st.lists(EDITS, min_size=2, max_size=6), min_size=1, max_size=2))
def test_packed_layers_give_back_what_the_steps_left(tmp_path_factory, steps):
    folder = tmp_path_factory.mktemp("steps")
    files = [archive.file(f"repo/{name}", b"first", 5) for name in ("a/a/b", "a/b", "b/a")]
    stack, left = [layer_of(folder / "snapshot", *files)], None
    for number, edits in enumerate([*steps, []]):
        root, layer = folder / f"workspace-{number}", folder / f"layer-{number}"
        workspace = unpacked(root, stack)
        assert left in (None, contents(root))
        subprocess.run(["sh", "-c", "\n".join(edits)], cwd=root / "repo", capture_output=True, check=False)
        left, found = contents(root), workspace.scan()
        layer.mkdir()
        workspace.pack(found, workspace.written(found), layer)
        stack.insert(0, layer)
    assert layers.listing(stack[0]) == {}


def test_nothing_is_written_through_a_link_or_outside(tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    below = layer_of(tmp_path / "below", archive.link("repo/dir", str(outside), 0))
    names = ("repo/dir/file", "repo/own/file", "../outside/up", f"{outside}/absolute")
    above = layer_of(
        tmp_path / "above", archive.link("repo/own", str(outside), 0), *(archive.file(name, b"x", 0) for name in names)
    )
    unpacked(tmp_path / "root", [above, below])
    assert list(outside.iterdir()) == []
    assert sorted(contents(tmp_path / "root")) == ["repo", "repo/dir", "repo/dir/file", "repo/own", "repo/own/file"]


def test_a_change_that_keeps_size_and_time_is_seen(tmp_path):
    snapshot = layer_of(tmp_path / "snapshot", *(archive.file(f"repo/{name}", b"one", 5) for name in "ab"))
    workspace = unpacked(tmp_path / "root", [snapshot])
    for name, text in (("a", "two"), ("b", "one")):
        (tmp_path / "root/repo" / name).write_text(text)
        os.utime(tmp_path / "root/repo" / name, (5, 5))
    assert workspace.changed(layers.listing(snapshot)) == ["a"]


def test_forbidden_text_is_found_in_names_links_and_across_chunks(tmp_path):
    root = tmp_path / "root"
    workspace = unpacked(root, [])
    (root / "big").write_bytes(bytes((1 << 20) - 3) + b"canary")
    (root / "link").symlink_to("canary")
    (root / "named-canary").touch()
    (root / "other").write_text("canar y")
    assert workspace.leaks(workspace.scan(), ["canary"]) == ["big", "link", "named-canary"]


def test_a_cut_upload_leaves_no_layer(tmp_path):
    request = {"root": str(tmp_path), "owner": "run", "operation": "put", "arguments": {"layer": "id"}}
    command = [sys.executable, "-Sc", "from sealrun.engine.kubernetes.inside.store import main; main()"]
    for sent, whole in ((b"4\nab", False), (b"4\nabcd", False), (b"4\nabcd0\n", True)):
        done = subprocess.run(
            command,
            input=json.dumps(request).encode() + b"\n" + sent,
            cwd=ROOT / "runner",
            capture_output=True,
            check=False,
        )
        assert (bool(done.stdout), (tmp_path / "layers/id" / layers.ARCHIVE).exists()) == (whole, whole)


def test_what_a_silent_run_left_goes_unless_it_was_published(tmp_path):
    dead, live = Store(tmp_path, "dead"), Store(tmp_path, "live")
    for store, layer in ((dead, "published"), (dead, "loose"), (live, "in-use")):
        store.reserve(layer)
        (tmp_path / "layers" / layer / layers.ARCHIVE).touch()
    dead.publish("key.family.1", {"parts": ["published"], "key": {"scope": "shared", "lifetime": None}})
    assert (live.reap(), live.remove("key.family.1", "published")) == ([], False)
    os.utime(tmp_path / "runs/dead", (time.time() - 3600,) * 2)
    assert live.reap() == ["dead"]
    assert sorted(each.name for each in (tmp_path / "layers").iterdir()) == ["in-use", "published"]
    assert live.find("key.*", ["shared"], True)["parts"] == ["published"]
