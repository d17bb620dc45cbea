"""`docker` and `docker compose`, as far as a job's sandbox can honour them. It reads commands, and starts nothing."""

from sealrun.ci.docker.client import Client

__all__ = ["Client"]
