"""Leaves a JaCoCo XML report for each module: the project's own if the run wrote one, and otherwise a new one.

Each is named after its module's folder, which tells apart the classes that have the same name in several modules.
"""

import os
import re
import subprocess
import sys
from collections import Counter
from itertools import count
from pathlib import Path
from xml.sax.saxutils import quoteattr

PROBE = Path(__file__).parent
CLI = "/opt/jacoco/cli.jar"
DATA_HEADER = b"\x01\xc0\xc0"
# A module's folder, and the folder in it that Maven or Gradle compiles to. The look-ahead keeps a miss linear.
CLASS_FILE = re.compile(
    r"(?=.*\.class\Z)((?:(.*?)/)??(?:target/classes|build/classes/(?:java|groovy)/(\w+)))/(.+)\.class"
)
MODULE = re.compile(r"(?:(.*?)/)??(?:target|build)/")
TEST_SET = re.compile(r"test.*|it|.*Tests?")
NUMBERS = count(1)


def new_files() -> list[str]:
    """A file that was committed says nothing of this run."""
    listed = subprocess.check_output(["git", "ls-files", "-z", "--others", "--modified", "*.class", "*.exec", "*.xml"])
    return [name for name in map(os.fsdecode, listed.split(b"\0")) if Path(name).is_file()]


def start_of(path: str | Path) -> bytes:
    with Path(path).open("rb") as file:
        return file.read(400)


def next_report() -> Path:
    return PROBE / "out" / f"jacoco.{next(NUMBERS)}.report"


def copy_own_reports(files: list[str]) -> set[tuple[str, str]]:
    """Gives each class that they name, with the report's module. They have the project's exclusions and figures."""
    classes: set[tuple[str, str]] = set()
    for name in files:
        if not (name.endswith(".xml") and b"-//JACOCO//DTD" in start_of(name)):
            continue
        text = Path(name).read_text(errors="replace")
        if not re.search(r' ci="[1-9]', text) or not text.rstrip().endswith("</report>"):
            continue
        print(f"The build wrote {name!r}.")
        module = (found[1] if (found := MODULE.match(name)) else "") or "."
        title = quoteattr(module).replace("\\", "\\\\")
        next_report().write_text(re.sub(r'<report name="[^"]*"', f"<report name={title}", text, count=1))
        classes.update((module, each) for each in re.findall(r'<class name="([^"]*)"', text))
    return classes


def unreported(files: list[str], reported: set[tuple[str, str]]) -> list[tuple[str, str]]:
    """Each folder of classes that no report covers, as in a module without tests, with its module."""
    folders: dict[tuple[str, str], set[str]] = {}
    for found in filter(None, map(CLASS_FILE.fullmatch, files)):
        if not TEST_SET.fullmatch(found[3] or ""):
            folders.setdefault((found[1], found[2] or "."), set()).add(found[4])
    # A report may aggregate other modules. A class there shows which, unless several modules have one of that name.
    owners = Counter(name for names in folders.values() for name in names)
    aggregated = {name for _, name in reported if owners[name] == 1}
    return [
        (folder, module)
        for (folder, module), names in folders.items()
        if not any(name in aggregated or (module, name) in reported for name in names)
    ]


def run_cli(*arguments: str | Path) -> None:
    subprocess.run(["java", "-XX:TieredStopAtLevel=1", "-jar", CLI, *arguments], check=True)


def main() -> None:
    os.chdir(subprocess.check_output(["git", "rev-parse", "--show-toplevel"], text=True).rstrip("\n"))
    files = new_files()
    folders = unreported(files, copy_own_reports(files))
    written = [*PROBE.glob("*.exec"), *(Path(name).absolute() for name in files if name.endswith(".exec"))]
    data = [each for each in written if start_of(each).startswith(DATA_HEADER)]
    if not folders or not data:
        return
    if not Path(CLI).exists():
        sys.exit(f"No report covers {folders[0][0]!r}, and this image lacks JaCoCo.")
    for folder, module in folders:
        # A multi-release jar has classes again under META-INF, and JaCoCo refuses two of one name.
        parts = [each for each in Path(folder).absolute().iterdir() if each.name != "META-INF"]
        classes = [
            word for each in parts if each.is_dir() or each.suffix == ".class" for word in ("--classfiles", each)
        ]
        if classes:
            run_cli("report", *data, *classes, "--name", f"./{module}", "--xml", next_report())


main()
