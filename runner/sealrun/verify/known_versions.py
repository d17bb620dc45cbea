"""The versions in a set of lock files, remembered so that a fully cached run need not read them again."""

import hashlib
from collections.abc import Mapping

from sealrun.execution.cache.hint_cache import read_note, write_note
from sealrun.model.keys import digest, own_code


def known_versions(files: Mapping[str, bytes]) -> dict[str, str]:
    if not files:
        return {}
    subject = digest({path: hashlib.sha256(content).hexdigest() for path, content in files.items()})
    note = read_note("versions", subject)
    if note.get("code") != own_code() or not isinstance(note.get("versions"), dict):
        from sealrun.languages.manifests import read_versions  # a fully cached run loads no language

        note = {"code": own_code(), "versions": read_versions(files)}
        write_note(note, "versions", subject)
    return dict(note["versions"])
