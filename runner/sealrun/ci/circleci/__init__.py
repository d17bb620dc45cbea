"""Reads .circleci/config.yml into jobs. What an orb would do is not known here, so its steps are unsupported."""

from sealrun.ci.circleci.workflows import FILE, read_jobs
from sealrun.ci.gitlab.reading import read_file
from sealrun.ci.reading import Inputs, Reading


def read(inputs: Inputs) -> Reading:
    return read_file(inputs, FILE, "circleci", read_jobs)
