"""Completes an incremental snapshot inside a container: removes deleted files, and updates git's index.

The index then has the entries that a full snapshot's would, and no file is read for it.
"""

import hashlib
import json
import os
import struct
from pathlib import Path

INSTRUCTIONS = ".git/sealrun-difference"


def spliced(index: bytes, records: dict[bytes, bytes], hash_name: str) -> bytes:
    """Each name's entry is replaced by its record, or dropped where that is empty."""
    name_at = 42 + hashlib.new(hash_name).digest_size
    pending = sorted(records.items(), reverse=True)
    count = struct.unpack_from(">I", index, 8)[0]
    pieces, copied, start, total = [], 12, 12, count + sum(map(bool, records.values()))
    for _ in range(count):
        end = index.index(0, start + name_at)
        name, following = index[start + name_at : end], start + ((end - start + 8) & ~7)
        while pending and pending[-1][0] <= name:
            changed, record = pending.pop()
            pieces += [index[copied:start], record]
            copied = following if changed == name else start
            total -= changed == name
        start = following
    body = b"".join([b"DIRC", struct.pack(">II", 2, total), *pieces, index[copied:start]])
    body += b"".join(record for _, record in reversed(pending))
    return body + hashlib.new(hash_name, body).digest()


def _main() -> None:
    instructions = json.loads(Path(INSTRUCTIONS).read_bytes())
    records = {bytes.fromhex(name): bytes.fromhex(record) for name, record in instructions["records"].items()}
    for name in [
        INSTRUCTIONS,
        *instructions["unwanted"],
        *(os.fsdecode(name) for name, record in records.items() if not record),
    ]:
        Path(name).unlink(missing_ok=True)
    index = Path(".git/index")
    content = spliced(index.read_bytes(), records, instructions["hash"])
    # A new file, since writing to the old one would first copy it up.
    Path(".git/index.new").write_bytes(content)
    Path(".git/index.new").replace(index)


if __name__ == "__main__":
    _main()
