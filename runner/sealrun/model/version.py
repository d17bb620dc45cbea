"""The release of sealrun."""

VERSION = "0.1.0"
