"""Reads services from Compose files and from command lines of `docker`."""
