"""Reads .travis.yml into jobs."""

from sealrun.ci.gitlab.reading import read_file
from sealrun.ci.reading import Inputs, Reading
from sealrun.ci.travis.jobs import FILE, read_jobs


def read(inputs: Inputs) -> Reading:
    return read_file(inputs, FILE, "travis", read_jobs)
