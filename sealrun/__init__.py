"""The public name of `runner.api`."""

from runner.api import *  # noqa: F403
