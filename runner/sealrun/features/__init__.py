"""Commands that compose several runs: fix, bisect, contract, accept and review."""
