"""Security scanners: how each is run, which advisories it needs, and how its report is read."""
