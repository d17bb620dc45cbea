"""Makes one advisory database, inside a sandbox and with the standard library alone.

    database_builder.py NAME [URL]

It reads URL, or else ~/given, and writes ~/.cache/advisories. Its last line says why it could not.
"""

import hashlib
import json
import re
import shutil
import sqlite3
import subprocess
import sys
import urllib.request
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime
from http.client import HTTPException
from pathlib import Path
from typing import Any

Json = dict[str, Any]
# Those that are git repositories: their advisories' files, and the date in one.
_CHECKOUTS = {
    "rustsec": ("crates/*/*.md", r'^date = "?([\d-]{10})'),
    "rubysec": ("gems/*/*.yml", r"^date: '?([\d-]{10})"),
}


class BuildError(Exception):
    pass


class Tally:
    def __init__(self) -> None:
        self.count = 0
        self.newest: datetime | None = None
        self.hash = hashlib.sha256()

    def add(self, content: bytes, changed: object) -> None:
        self.count += 1
        self.hash.update(content)
        try:
            time = datetime.fromisoformat(str(changed))
        except ValueError:
            return
        time = time if time.tzinfo else time.replace(tzinfo=UTC)
        self.newest = max(time, self.newest or time)


def build(name: str, url: str, given: Path, out: Path) -> None:
    given.mkdir(exist_ok=True)
    out.mkdir(parents=True, exist_ok=True)
    tally = Tally()
    if name in _CHECKOUTS:
        _checkout(name, url, given, out / name, tally)
    else:
        if url:
            with urllib.request.urlopen(url, timeout=60) as answer, (given / "all.zip").open("wb") as file:
                shutil.copyfileobj(answer, file)
        if name == "govulndb":
            _go_database(_advisories(given, "Go"), out / name, tally)
        else:
            _osv_database(_advisories(given, name), out / f"{name}.sqlite", tally)
        shutil.rmtree(given)
    if not tally.count:
        raise BuildError(f"it holds no advisory for {name}")
    facts = {
        "advisories": tally.count,
        "newest": tally.newest and tally.newest.astimezone(UTC).isoformat(timespec="seconds"),
        "fetched_at": datetime.now(UTC).isoformat(timespec="seconds") if url else None,
        "sha256": tally.hash.hexdigest(),
    }
    (out / "database.json").write_text(json.dumps({"format": 1, **facts}))


def _documents(given: Path) -> Iterator[tuple[str, bytes]]:
    for path in sorted(given.rglob("*")):
        name = str(path.relative_to(given))
        if path.suffix.lower() == ".json" and path.is_file():
            yield name, path.read_bytes()
        elif path.suffix.lower() == ".zip" and path.is_file():
            try:
                with zipfile.ZipFile(path) as archive:
                    for member in archive.namelist():
                        if member.lower().endswith(".json") and not member.startswith("__MACOSX/"):
                            yield f"{name}/{member}", archive.read(member)
            except (zipfile.BadZipFile, zlib.error, EOFError) as error:
                raise BuildError(f"{name} is damaged: {error}") from None


def _advisories(given: Path, ecosystem: str) -> Iterator[Json]:
    """One that cannot be read might be the one that matters, so it is refused and not passed over."""
    for name, content in _documents(given):
        try:
            document = json.loads(content)
            document = document.get("vulns", document) if isinstance(document, dict) else document
            for each in document if isinstance(document, list) else [document]:
                if isinstance(each, dict) and each.get("affected") and _concerns(each, ecosystem):
                    yield each
        except (ValueError, RecursionError) as error:
            raise BuildError(f"{name} is not JSON: {error}") from None
        except (LookupError, TypeError, AttributeError):
            raise BuildError(
                f"{name} is not in the OSV format: it needs an id, and packages by ecosystem and name"
            ) from None


def _concerns(advisory: Json, ecosystem: str) -> bool:
    """It also spells the names as osv-scanner does, which would else match nothing."""
    packages = [each["package"] for each in advisory["affected"] if "package" in each]
    own = [each for each in packages if each["ecosystem"].strip().lower() == ecosystem.lower()]
    for package in own:
        name = package["name"].strip()
        package.update(ecosystem=ecosystem, name=_loosely(name) if ecosystem == "PyPI" else name)
    if own and not advisory["id"].strip():
        raise LookupError
    return bool(own)


def _file_name(advisory: Json) -> str:
    return re.sub(r"[^\w.-]", "_", advisory["id"])


def _osv_database(advisories: Iterator[Json], file: Path, tally: Tally) -> None:
    """By package, for `with-advisories` in osv-scanner's image, which spells names in the same loose way."""
    with closing(sqlite3.connect(file)) as database:
        database.executescript(
            "pragma journal_mode = off; pragma synchronous = off;"
            "create table advisories (file text primary key, content blob);"
            "create table packages (name text, file text, primary key (name, file)) without rowid;"
        )
        for advisory in advisories:
            content = json.dumps(advisory).encode()
            # Numbered, since two files may give one id.
            name = f"{tally.count}/{_file_name(advisory)}.json"
            database.execute("insert into advisories values (?, ?)", (name, zlib.compress(content, 1)))
            packages = {_loosely(each["package"].get("name")) for each in advisory["affected"] if "package" in each}
            database.executemany("insert into packages values (?, ?)", [(each, name) for each in packages])
            tally.add(content, advisory.get("modified"))
        database.commit()


def _loosely(name: object) -> str:
    return re.sub(r"[-_.]+", "-", str(name)).lower()


def _go_database(advisories: Iterator[Json], folder: Path, tally: Tally) -> None:
    """Go's own advisories name the functions at fault. Another name for the same flaw would blame the whole module."""
    every = list(advisories)
    covered = {alias for each in every if each["id"].startswith("GO-") for alias in each.get("aliases") or ()}
    modules: dict[str, list[Json]] = {}
    for name in ("ID", "index"):
        (folder / name).mkdir(parents=True)
    for advisory in every:
        if advisory["id"] in covered and not advisory["id"].startswith("GO-"):
            continue
        content = json.dumps(advisory).encode()
        (folder / "ID" / f"{_file_name(advisory)}.json").write_bytes(content)
        tally.add(content, advisory.get("modified"))
        for module in {each["package"]["name"] for each in advisory["affected"] if "package" in each}:
            modules.setdefault(module, []).append({"id": _file_name(advisory), "modified": advisory.get("modified")})
    index = [{"path": path, "vulns": found} for path, found in sorted(modules.items())]
    (folder / "index/modules.json").write_text(json.dumps(index))
    (folder / "index/db.json").write_text(json.dumps({"modified": tally.newest and tally.newest.isoformat()}))


def _checkout(name: str, url: str, given: Path, folder: Path, tally: Tally) -> None:
    if url:
        clone = subprocess.run(
            ["git", "clone", "--quiet", "--depth=1", "--", url, given], capture_output=True, text=True, check=False
        )
        if clone.returncode:
            raise BuildError(" ".join(clone.stderr.split()))
        shutil.rmtree(given / ".git")
    shutil.move(given, folder)
    files, date = _CHECKOUTS[name]
    for path in sorted(folder.glob(files)):
        content = path.read_bytes()
        found = re.search(date, content.decode(errors="replace"), re.MULTILINE)
        tally.add(content, found and found[1])


if __name__ == "__main__":
    try:
        build(sys.argv[1], "".join(sys.argv[2:]), Path.home() / "given", Path.home() / ".cache/advisories")
    except (BuildError, OSError, HTTPException, sqlite3.Error) as problem:
        sys.exit(str(problem))
