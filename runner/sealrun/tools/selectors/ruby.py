"""Selects tests in RSpec, Minitest and test-unit, also where rake starts them."""

import shlex
from collections.abc import Sequence
from dataclasses import replace

from sealrun.model import regex as re
from sealrun.tools.files import join
from sealrun.tools.selectors.base import Invocation, Pick, any_of, dropping, operands

_RSPEC_VALUED = ("-r", "--require", "-I", "-O", "--options", "-o", "--out", "--default-path")
_LOAD_FILES = 'require File.expand_path(ARGV.shift) while ARGV.first&.end_with?(".rb")'


def rspec(found: Invocation, picks: Sequence[Pick]) -> str | None:
    if not all(each.file.endswith(".rb") for each in picks if each.file):
        return None
    call, files = found.call, found.files(picks)
    # A test's report separates the groups, which RSpec joins in ways of its own.
    names = [each.name.rpartition(" > ")[2] for each in picks]
    examples = [f"--example={each}" for each in names] if all(names) else []
    if files:
        call = call.without(valued=("-P", "--pattern"))
        call = dropping(call, [at for at in operands(call, _RSPEC_VALUED) if found.is_tracked(call.argv[at])])
    return found.command(call, *dict.fromkeys(examples), *files) if files or examples else None


def _names(picks: Sequence[Pick]) -> list[str]:
    """`it "adds"` makes `test_0001_adds`, and `test "adds up"` makes `test_adds_up` or `test: adds up`."""
    pattern = any_of([each.title for each in picks]).replace(" ", ".")
    return [f"--name=/{pattern}$/"] if all(each.name for each in picks) else []


def _unit_files(found: Invocation, picks: Sequence[Pick]) -> list[str]:
    return [] if any(not each.file.endswith(".rb") for each in picks) else found.files(picks)


def ruby(found: Invocation, picks: Sequence[Pick]) -> str | None:
    if not re.search("test|spec", found.call.text) or not (files := _unit_files(found, picks)):
        return None
    call = found.call.without(valued=("-e",))
    return found.command(dropping(call, operands(call, ("-I", "-r"))), "-e", _LOAD_FILES, "--", *files, *_names(picks))


def rails(found: Invocation, picks: Sequence[Pick]) -> str | None:
    files = _unit_files(found, picks)
    return found.command(replace(found.call, words=found.call.words[:2]), *files, *_names(picks)) if files else None


def rake(found: Invocation, picks: Sequence[Pick]) -> str | None:
    if not (files := _unit_files(found, picks)):
        return None
    names = ("Rakefile", "rakefile", "Rakefile.rb")
    rakefile = "".join(found.tree.text(join(found.call.directory, name)) for name in names)
    if "RSpec::Core::RakeTask" in rakefile and all(each.endswith("_spec.rb") for each in files):
        return rspec(replace(found, call=replace(found.call, words=("rspec",))), picks)
    if task := re.search(r"""Rake::TestTask\.new[ (]*(?:[:'"](\w+))?""", rakefile):
        # rake hands TESTOPTS to a shell.
        options = [f"TESTOPTS={shlex.quote(each)}" for each in _names(picks)]
        call = replace(found.call, words=found.call.words[:1])
        pattern = files[0] if len(files) == 1 else f"{{{','.join(files)}}}"
        return found.command(call, task[1] or "test", f"TEST={pattern}", *options)
    if "Minitest::TestTask" in rakefile:
        return ruby(
            replace(found, call=replace(found.call, words=("ruby", "-Ilib", "-Itest", "-rminitest/autorun"))), picks
        )
    return None


def declares_example(text: str, pick: Pick) -> bool:
    """RSpec prints the groups' descriptions and then the example's."""
    examples = re.findall(r"""\b(?:it|specify|example|scenario)[ (]+(['"])(.+?)\1""", text)
    return any(pick.name.endswith(f" {each}") for _, each in examples)
