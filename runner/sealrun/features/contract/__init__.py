"""`sealrun contract`: holds a description and commit messages against the diff."""
