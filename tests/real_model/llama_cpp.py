"""The model client against a real server. `scripts/test-model` runs it; its name keeps it out of the default suite."""

import os
import socket
import subprocess
import urllib.request
from contextlib import suppress
from pathlib import Path
from typing import Literal

import pytest
from pydantic import BaseModel

from sealrun.config.access import Access
from sealrun.features.shared.proposers.choice import ProposerChoice, open_proposer
from sealrun.features.shared.proposers.protocol import ProposerError
from tests.features.fix.test_fix import project
from tests.support import eventually

KEY = "the-servers-key"


class Capital(BaseModel):
    capital: Literal["Berlin", "Paris", "Rome"]


@pytest.fixture(scope="module")
def url():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = f"--host 127.0.0.1 --port {port} --api-key {KEY} --ctx-size 4096 --parallel 1 --n-predict 150 --temp 0"
    command = ["llama-server", "--model", os.environ["SEALRUN_TEST_GGUF"], "--threads", "1", *flags.split()]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:

        def is_ready():
            assert server.poll() is None, "llama-server ended"
            with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health"):
                return True

        try:
            eventually(is_ready, 300)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def ask(repo, url, prompt):
    with repo.commit({"a.txt": ""}).tree() as tree:
        proposer = open_proposer(ProposerChoice(model="smollm2", model_url=url), Access())
        return proposer.ask("capital", prompt, Capital, tree)


def test_the_answer_has_the_shape_that_was_asked_for(repo, url, monkeypatch):
    monkeypatch.setenv("SEALRUN_MODEL_KEY", KEY)
    # Only the server's grammar keeps so small a model to the schema. Whether it chooses well is not the point.
    assert ask(repo, url, "What is the capital of France?").capital in ("Berlin", "Paris", "Rome")


@pytest.mark.parametrize(
    ("key", "words", "remedy"), [("wrong", 1, "SEALRUN_MODEL_KEY"), (KEY, 9000, "--model-context")]
)
def test_the_servers_refusal_has_a_remedy(repo, url, monkeypatch, key, words, remedy):
    monkeypatch.setenv("SEALRUN_MODEL_KEY", key)
    with pytest.raises(ProposerError, match=remedy):
        ask(repo, url, "word " * words)


@pytest.mark.engine
def test_fix_judges_whatever_the_model_says(repo, url, tmp_path):
    project(repo, max_attempts=1)
    flags = ("--model", "smollm2", "--model-url", url, "--transcripts", tmp_path / "kept")
    done = repo.sealrun("fix", "--json", *flags, env={"SEALRUN_MODEL_KEY": KEY})
    assert [each["fixer"] for each in done.json["attempts"]] == ["model smollm2"], done
    assert '"edits"' in Path(tmp_path / "kept/001-fix.txt").read_text().partition("=== answer ===")[2]
    assert done.code == (0 if done.json["attempts"][0]["outcome"] == "fixed" else 1)
    print(done.json["attempts"][0])
