"""Bundler's files, and gemspecs."""

from sealrun.languages.topics.manifests import VERSION_NUMBER, LockFile, Manifests, by_pattern

_locked_gems = by_pattern(r"^    (\S+) \((.+)\)$")

MANIFESTS = Manifests(
    files=("Gemfile", "gems.rb", "*.gemspec"),
    lock_files=(
        LockFile("Gemfile.lock", _locked_gems),
        LockFile("gems.locked", _locked_gems, same_format_as="Gemfile.lock"),
    ),
    inherited=("Gemfile", "gems.rb", "gems.locked", "Rakefile"),
    build_files=("Rakefile",),
    version_numbers={
        r"Gemfile|gems\.rb|.*\.gemspec": r"""(?<=["'])(?:[~<>=]{1,2} *)?\d[\w.]*(?=["'])""",
        r"version\.rb": rf"""(?<=VERSION = ["']){VERSION_NUMBER}""",
    },
)
