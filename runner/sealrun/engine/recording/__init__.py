"""sealrun's side of a gate: it keeps what steps download, and gives it back to a replay or an offline run."""
