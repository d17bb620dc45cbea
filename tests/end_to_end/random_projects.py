"""Random projects whose checks read their files in every way that a record could miss, and random edits to them.

Each check prints a line that starts with `seen`, and its exit status follows from that line.
"""

import shlex

from tests.support import workflow

FOLDERS = ("a", "a/deep", "b", "docs")
FILES = [f"{folder}/f{number}" for folder in FOLDERS for number in range(3)]
# Each is given two of the files. They are in order of how much they can see.
WAYS = (
    "cat {0}",
    "cat {0} {1}",
    "cat $(dirname {0})/f$(( $(cat {1}) % 3 ))",
    "[ $(( $(cat {0}) % 2 )) = 0 ] || cat {1}",
    "cat $(dirname {0})/*",
    "cat link",
    "[ -e {0} ] && echo there; [ -x {1} ] && echo runs; [ -s {1} ] && echo full",
    "ls $(dirname {0}); readlink link",
    "t=$(mktemp -d ~/.cache.XXXX); ln {0} $t/x; cat $t/x; rm -r $t",
    "t=$(mktemp -d ~/.cache.XXXX); cp -r $(dirname {0}) $t/x; cat $t/x/f0; rm -r $t",
    "cat built",
    "cat ~/installed",
    "git show HEAD:{0}",
    "git log -1 --format=%s",
)
_WEIGHTS = (6, 4, 3, 3, 2, 2, 2, 1, 1, 1, 3, 3, 0.3, 0.3)


def _reading(chance):
    ways = chance.choices(WAYS, _WEIGHTS, k=chance.randint(1, 2))
    return "{ " + "; ".join(f"({each.format(*chance.sample(FILES, 2))})" for each in ways) + "; true; } 2> /dev/null"


def _check(chance):
    return f'sum=$({_reading(chance)} | cksum); echo "seen $sum"; [ $(( ${{sum% *}} % 5 )) != 0 ]'


def _scripts(chance):
    return {
        "install.sh": f"{_reading(chance)} > ~/next; mv ~/next ~/installed",
        "build.sh": f"{_reading(chance)} > ~/next; mv ~/next built",
        # A check may leave a file that a later one reads.
        "lint.sh": _check(chance) + f" && {_reading(chance)} > ~/next && mv ~/next built" * (chance.random() < 0.25),
        "test.sh": _check(chance),
    }


def configured(chance):
    kinds = ["lint", "test", *chance.sample(["deps", "build"], chance.randint(0, 2))]
    commands = {kind: f"sh {kind.replace('deps', 'install')}.sh" for kind in kinds}
    return {**_scripts(chance), ".sealrun.yml": {"verify": {"commands": commands}}}


def job(chance):
    """A program that sealrun does not know takes the kind of its script's name."""
    scripts = {name: f"factor 1 > /dev/null\n{text}" for name, text in _scripts(chance).items()}
    install = f"sudo apt-get install -y git; sh -c {shlex.quote('. ./install.sh')}"
    steps = [install, *["sh build.sh"] * (chance.random() < 0.3), "sh lint.sh", "sh test.sh"]
    return scripts | workflow({"uses": "actions/checkout@v4"}, *steps)


def start(repo, chance, frame):
    repo.write({name: f"{chance.randint(1, 9)}\n" for name in FILES} | frame | {".gitignore": "built\n"})
    (repo.path / "link").symlink_to(chance.choice(FILES))
    return repo.commit()


def edit(repo, chance):
    """Most change a file's content and keep its size, which only the record of reads can tell from no change."""
    file = repo.path / chance.choice(FILES)
    kinds = ("content", "remove", "mode", "empty", "link", "message")
    kind = chance.choices(kinds, (14, 1, 1, 1, 1, 1))[0] if file.exists() else "content"
    if kind in ("content", "empty"):
        file.write_text(f"{chance.randint(1, 9)}\n" * (kind == "content"))
    elif kind == "remove":
        file.unlink()
    elif kind == "mode":
        file.chmod(file.stat().st_mode ^ 0o111)
    elif kind == "link":
        (repo.path / "link").unlink()
        (repo.path / "link").symlink_to(chance.choice(FILES))
    repo.commit(message=f"{kind} {chance.randint(1, 9)}")
