#!/opt/sealrun/venv/bin/python -I
"""Measures each function of the tracked files below this folder.

It reads those that end in one of $SEALRUN_SUFFIXES, except those that $SEALRUN_NOT_PRODUCT matches.
"""

import json
import os
import re
import subprocess
from pathlib import Path

import lizard

# lizard chooses its reader by a file's ending.
READ_AS = {".mjs": ".js", ".cjs": ".js", ".mts": ".ts", ".cts": ".ts"}
ENDINGS = tuple(os.environ["SEALRUN_SUFFIXES"].split())
OUT = Path.home() / ".sealrun-measures/complexity.json"


def main() -> None:
    analyser = lizard.FileAnalyzer(lizard.get_extensions(["cognitive"]))
    skip = re.compile(os.environ.get("SEALRUN_NOT_PRODUCT") or "^$")
    files = {}
    for name in map(os.fsdecode, subprocess.check_output(["git", "ls-files", "-z"]).split(b"\0")):
        path = Path(name)
        if not name.endswith(ENDINGS) or skip.search(name) or path.is_symlink() or not path.is_file():
            continue
        try:
            code = path.read_text(encoding="utf-8-sig", errors="replace")
            found = analyser.analyze_source_code(f"file{READ_AS.get(path.suffix, path.suffix)}", code).function_list
        except Exception as error:
            print(f"{name!r} could not be read: {error!r}")
            continue
        files[name] = [
            [each.start_line, each.name, each.cyclomatic_complexity, each.cognitive_complexity] for each in found
        ]
    OUT.parent.mkdir(exist_ok=True)
    OUT.write_text(json.dumps(files))
    print(f"lizard {lizard.version} read {len(files)} files")


main()
