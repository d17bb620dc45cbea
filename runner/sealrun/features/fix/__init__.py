"""From red to green: `sealrun fix`, and the repairs that `sealrun review` makes."""
