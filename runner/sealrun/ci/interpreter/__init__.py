"""Goes through a job's steps as GitHub's runner does. Planning and running both use it, so that they agree."""

from sealrun.ci.interpreter.job import Surroundings, interpret

__all__ = ["Surroundings", "interpret"]
