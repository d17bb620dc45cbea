"""Runs security scans, on advisories that sealrun keeps, and keeps what they find out of the logs."""
