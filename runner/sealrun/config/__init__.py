"""The repository's configuration, the user's grants and the host's settings."""
