"""Small repositories and logs, and the ways in which each can grow.

A file under `samples/` holds samples under `== name: targets`, each of files under `-- path --`. `«text»` marks what
is worth repeating, with `@N@` for a number that counts up, `@M@` for the next, and `@E@` for the next or else `end`.
A path with `@N@` is many files. Unmarked lines, blocks, words and brackets are repeated too,
at random.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random

from benchmarks.linear.pumps import Pump, numbered

Files = dict[str, str]
_MARKED = re.compile(r"«(.*?)»", re.DOTALL)
_TOKEN = re.compile(r"\w+|[^\w\n]")
_CLOSING = {"(": ")", "[": "]", "{": "}", "<": ">"}


@dataclass(frozen=True)
class Growth:
    description: str
    # The characters that one repeat adds.
    unit: int
    # The files, about this many characters larger.
    files: Callable[[int], Files]


@dataclass(frozen=True)
class Sample:
    name: str
    targets: tuple[str, ...]
    written: Files

    def files(self, times: Callable[[str, int], int] = lambda path, mark: 1) -> Files:
        """`times` says how often a file's mark is repeated. Mark -1 is the file itself."""
        files = {}
        for path, text in self.written.items():
            parts = _MARKED.split(text)
            parts[1::2] = (_repeated(piece, times(path, mark)) for mark, piece in enumerate(parts[1::2]))
            copies = times(path, -1) if "@N@" in path else 1
            files |= {numbered(path, n): _nth("".join(parts), n, copies) for n in range(copies)}
        return files

    def marked(self) -> list[Growth]:
        """Each mark alone, and then all together, which finds work that goes through one list for each of another."""
        pieces = {(path, -1): path + text for path, text in self.written.items() if "@N@" in path}
        for path, text in self.written.items():
            pieces |= {(path, mark): piece for mark, piece in enumerate(_MARKED.findall(text))}

        def grown(chosen: dict[tuple[str, int], str], size: int) -> Files:
            times = 1 + size // sum(map(len, chosen.values()))
            return self.files(lambda *key: times if key in chosen else 1)

        growths = [
            Growth(
                f"{key[0]}: {piece[:60]!r} * n" if key[1] >= 0 else f"n of {key[0]}",
                len(piece),
                partial(grown, {key: piece}),
            )
            for key, piece in pieces.items()
        ]
        return growths + [Growth("all marks", sum(map(len, pieces.values())), partial(grown, pieces))] * (
            len(pieces) > 1
        )

    def at_random(self, random: Random) -> Iterator[Growth]:
        files = self.files()
        length = sum(len(path + text) for path, text in files.items())

        def copies(size: int) -> Files:
            return {f"p{n}/{path}": text for n in range(1 + size // length) for path, text in files.items()} | files

        def deep(size: int) -> Files:
            return {"d/" * (size // 2 // len(files)) + path: text for path, text in files.items()} | files

        yield Growth("n copies of it all", length, copies)
        yield Growth("a copy n folders deep", 2 * len(files), deep)
        while True:
            (path,) = random.choices(list(files), [20 + len(text) for text in files.values()])
            if pump := random.choice((_lines, _lines, _tokens, _tokens, _brackets))(files[path], random):
                yield Growth(
                    f"{path}: {pump}",
                    len(pump.piece),
                    lambda size, path=path, pump=pump: files | {path: pump.text(size)},
                )


def read_samples() -> list[Sample]:
    samples = []
    for file in sorted(Path(__file__).with_name("samples").iterdir()):
        _, *parts = re.split(r"(?m)^== ([\w-]+): ([\w ]+)\n", file.read_text(encoding="utf-8").replace("\\e", "\x1b"))
        for name, targets, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
            _, *files = re.split(r"(?m)^-- (\S+) --\n", body)
            samples.append(Sample(name, tuple(targets.split()), dict(zip(files[::2], files[1::2], strict=True))))
    return samples


def _repeated(piece: str, times: int) -> str:
    return "".join(_nth(piece, n, times) for n in range(times))


def _nth(piece: str, number: int, times: int) -> str:
    return numbered(piece.replace("@E@", "@M@" if number + 1 < times else "end"), number)


def _counting(piece: str, random: Random) -> str:
    """Often with a number after one of its first words, since many formats refuse the same name twice."""
    words = list(re.finditer(r"[A-Za-z_]\w*", piece))[:3]
    end = random.choice([words[0], *words]).end() if words and random.random() < 0.7 else None
    return piece if end is None else f"{piece[:end]}@N@{piece[end:]}"


def _lines(text: str, random: Random) -> Pump | None:
    """A line with those that are indented under it, or a few lines."""
    if not (lines := text.splitlines(keepends=True)):
        return None
    first = random.randrange(len(lines))
    indents = [len(line) - len(line.lstrip()) for line in lines]
    end = next((at for at in range(first + 1, len(lines)) if indents[at] <= indents[first]), len(lines))
    end += random.choice((0, 0, 0, 1, 2))
    return Pump("".join(lines[:first]), _counting("".join(lines[first:end]), random), "".join(lines[first:]))


def _tokens(text: str, random: Random) -> Pump | None:
    if not (tokens := list(_TOKEN.finditer(text))):
        return None
    first = random.randrange(len(tokens))
    start, end = tokens[first].start(), tokens[first : first + random.randint(1, 4)][-1].end()
    piece = random.choice((text[start:end], _counting(text[start:end], random), random.choice(" \n/.*\\")))
    return Pump(text[:start], piece, text[start:])


def _brackets(text: str, random: Random) -> Pump | None:
    """A bracket, with what leads up to it, inside itself."""
    if not (openings := list(re.finditer(r"(?:\$|\w+)?[(\[{<](?:\"?\w+\"? ?[:=] ?)?", text))):
        return None
    opening = random.choice(openings)
    closing = next(_CLOSING[each] for each in opening[0] if each in _CLOSING)
    end = text.find(closing, opening.end()) + 1 or opening.end()
    return Pump(text[: opening.start()], opening[0], text[end:], text[opening.start() : end], closing)
