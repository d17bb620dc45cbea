"""An in-toto test-result statement about a sealed run, in a DSSE envelope."""

import json
import os
from pathlib import Path
from typing import Any, cast

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.asymmetric.types import PrivateKeyTypes, PublicKeyTypes
from securesystemslib.dsse import Envelope
from securesystemslib.exceptions import Error, VerificationError
from securesystemslib.signer import CryptoSigner, SSlibKey

from sealrun.evidence.inputs import load_image_files
from sealrun.evidence.seal import ATTESTATION, MANIFEST, sha256_of
from sealrun.model.errors import UsageError
from sealrun.model.run import Run, Status, Verdict
from sealrun.model.text import to_json

PAYLOAD_TYPE = "application/vnd.in-toto+json"
_KEY_ERRORS = (OSError, ValueError, TypeError, UnsupportedAlgorithm)


def statement(run: Run) -> dict[str, Any]:
    """Stored attestations are checked against this, so what it says of a run must never change."""
    ran = [each for each in run.checks if each.status not in (Status.SKIPPED, Status.NOT_APPLICABLE)]
    failed = [each.id for each in ran if each.required and each.status is not Status.PASSED]
    warned = [each.id for each in ran if each.id not in failed and (each.flaky or each.status is not Status.PASSED)]
    # A narrowed run covers part of the commit, a replay runs someone else's plan, and an approval is someone's word.
    approved = run.approval and any(each.needs_approval for each in run.for_review)
    qualified = warned or run.partial or run.replay_of or run.has_old_releases or approved
    manifest: dict[str, Any] = {"name": MANIFEST, "digest": {"sha256": sha256_of(Path(run.run_dir, MANIFEST))}}
    if run.approval:
        manifest["annotations"] = {"approval": {"commit": run.approval.commit, "by": run.approval.by}}
    if run.record and run.record.unrecorded:
        manifest["annotations"] = manifest.get("annotations", {}) | {"unrecordedHosts": list(run.record.unrecorded)}
    return {
        "_type": "https://in-toto.io/Statement/v1",
        "subject": [{"name": run.source, "digest": {"gitCommit": run.commit}}],
        "predicateType": "https://in-toto.io/attestation/test-result/v0.1",
        "predicate": {
            "result": "FAILED" if run.verdict is not Verdict.PASS else "WARNED" if qualified else "PASSED",
            "configuration": [manifest],
            "passedTests": [each.id for each in ran if each.id not in (*failed, *warned)],
            "warnedTests": warned,
            "failedTests": failed,
            **({"resolvedDependencies": _resolved_dependencies(run)} if run.record else {}),
        },
    }


def _resolved_dependencies(run: Run) -> list[dict[str, Any]]:
    """As SLSA's provenance lists them."""
    found = {(each.url, each.sha256) for check in run.checks for each in check.downloads if each.is_content}
    found |= {(each.url, each.sha256) for files in load_image_files(run).values() for each in files if each.sha256}
    return [{"uri": url, "digest": {"sha256": sha256}} for url, sha256 in sorted(found)]


def sign(run: Run, key_file: Path) -> Path:
    envelope = Envelope(json.dumps(statement(run)).encode(), PAYLOAD_TYPE, {})
    try:
        envelope.sign(CryptoSigner(_private_key(key_file)))
    except _KEY_ERRORS as error:
        raise _unusable(key_file, error) from None
    path = Path(run.run_dir, ATTESTATION)
    path.write_text(to_json(envelope.to_dict()))
    return path


def attestation_problems(run: Run, key_file: Path | None) -> list[str]:
    """With no key, only whether a statement that is there describes this run."""
    key = _public_key(key_file) if key_file else None
    path = Path(run.run_dir, ATTESTATION)
    if not path.exists():
        return [f"{ATTESTATION} is missing: the run is not signed"] if key else []
    try:
        envelope = Envelope.from_dict(json.loads(path.read_bytes()))
        if envelope.payload_type != PAYLOAD_TYPE or json.loads(envelope.payload) != statement(run):
            return [f"{ATTESTATION} does not describe this run and its {MANIFEST}"]
        if key:
            envelope.verify([key], 1)
    except VerificationError:
        return [f"{ATTESTATION} was not signed with that key"]
    except (Error, ValueError, KeyError, TypeError, AttributeError):
        return [f"{ATTESTATION} was changed"]
    return []


def make_key(path: Path) -> None:
    """An Ed25519 key that only its owner can read, and its public half beside it."""
    key, pem = Ed25519PrivateKey.generate(), serialization.Encoding.PEM
    path.parent.mkdir(parents=True, exist_ok=True)
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.write(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
    path.with_suffix(".pub").write_bytes(
        key.public_key().public_bytes(pem, serialization.PublicFormat.SubjectPublicKeyInfo)
    )


def _private_key(file: Path) -> PrivateKeyTypes:
    data = file.read_bytes()
    password = os.fsencode(os.environ.get("SEALRUN_KEY_PASSWORD", "")) or None
    load = serialization.load_ssh_private_key if b"OPENSSH" in data else serialization.load_pem_private_key
    return cast(PrivateKeyTypes, load(data, password))


def _public_key(file: Path) -> SSlibKey:
    try:
        data = file.read_bytes()
        if b"PRIVATE KEY" in data:
            return SSlibKey.from_crypto(_private_key(file).public_key())
        load = serialization.load_pem_public_key if b"BEGIN" in data else serialization.load_ssh_public_key
        return SSlibKey.from_crypto(cast(PublicKeyTypes, load(data)))
    except _KEY_ERRORS as error:
        raise _unusable(file, error) from None


def _unusable(file: Path, error: Exception) -> UsageError:
    return UsageError(
        f"cannot use the key {file}: {str(error).partition('. ')[0]}",
        "Give an Ed25519, ECDSA or RSA key in PEM or OpenSSH form; its password goes in SEALRUN_KEY_PASSWORD.",
    )
