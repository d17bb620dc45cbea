"""Reads .gitlab-ci.yml into jobs, as GitLab would run it."""

from sealrun.ci.reading import Inputs, Reading

FILE = ".gitlab-ci.yml"


def read(inputs: Inputs) -> Reading:
    if FILE not in inputs.tree:
        return Reading()
    # Imported late, so that a repository without the file does not pay for it.
    from sealrun.ci.gitlab.compiler import compile_file

    return compile_file(inputs)
