"""The seal: a manifest that binds what a run verified, how, and every file that it left."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from sealrun.model.errors import SealrunError
from sealrun.model.text import to_json

REPORT = "report.json"
MANIFEST = "manifest.json"
ATTESTATION = "attestation.json"
FORMAT = 1
_NOT_A_FILE = "not a regular file"


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_hashes(folder: Path) -> dict[str, str]:
    """Everything but the manifest, and the attestation that signs it."""
    hashes = {}
    for parent, folders, files in os.walk(folder):
        for path in (Path(parent, name) for name in [*files, *folders]):
            if path.is_symlink() or not path.is_dir():
                regular = path.is_file() and not path.is_symlink()
                hashes[path.relative_to(folder).as_posix()] = sha256_of(path) if regular else _NOT_A_FILE
    return {
        name: hashes[name]
        for name in sorted(hashes)
        if name not in (MANIFEST, ATTESTATION) or hashes[name] == _NOT_A_FILE
    }


def _manifest(report: dict[str, Any], files: dict[str, str]) -> str:
    """Format 1. Stored seals are checked against this very text, so it must never change."""
    checks = report["checks"]
    return to_json(
        {
            "format": FORMAT,
            "run_id": report["run_id"],
            "commit": report["commit"],
            "tree": report["tree"],
            "verdict": report["verdict"],
            "configuration": report["configuration"],
            "plan": files.get("plan.json"),
            "images": {each["image"]: each["image_id"] for each in checks if each["image"]},
            "dependency_keys": {
                each["id"]: [phase["key"] for phase in each["phases"]] for each in checks if each["phases"]
            },
            "sandbox": {
                "policy": report["environment"]["sandbox"],
                "runtime": report["environment"]["runtime"],
                "untrusted": report["untrusted"],
                "limits": report["limits"],
                "grants": report["grants"],
            },
            "files": files,
        }
    )


def seal(folder: Path) -> None:
    (folder / MANIFEST).write_text(
        _manifest(json.loads((folder / REPORT).read_bytes()), file_hashes(folder)), newline="\n"
    )


def broken_parts(folder: Path) -> list[str]:
    """Each file that is changed, missing or added. With none, the seal is intact."""
    actual = file_hashes(folder)
    if MANIFEST in actual or not (folder / MANIFEST).exists():
        return [f"{MANIFEST} is missing"]
    try:
        stored = (folder / MANIFEST).read_bytes()
        manifest = json.loads(stored)
        if manifest["format"] > FORMAT:
            raise SealrunError("the run was sealed by a newer sealrun", "Upgrade to check it.")
        sealed = dict(manifest["files"])
        problems = [
            f"{name} {'was added' if name not in sealed else 'is missing' if name not in actual else 'was changed'}"
            for name in sorted(sealed.keys() | actual.keys())
            if sealed.get(name) != actual.get(name) or actual[name] == _NOT_A_FILE
        ]
        if problems:
            return problems
        report = json.loads((folder / REPORT).read_bytes())
        if stored != _manifest(report, actual).encode():
            return [f"{MANIFEST} was changed"]
        return [f"{name} does not match {REPORT}" for name, sha256 in _cited(report) if actual.get(name) != sha256]
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return [f"{MANIFEST} was changed"]


def _cited(report: dict[str, Any]) -> list[tuple[str, str]]:
    checks = report["checks"]
    logs = [
        each
        for check in checks
        for each in (check["evidence"], check["base_evidence"], *(a["evidence"] for a in check["attempts"]))
    ]
    artifacts = [(each["file"], each["sha256"]) for check in checks for each in check["artifacts"]]
    tests = [(each["file"], each["sha256"]) for check in checks if (each := check.get("test_report"))]
    return [(each["log"], each["sha256"]) for each in logs if each] + artifacts + tests
