"""What several features use: guardrails, proposers, trial runs and the choice of single tests."""
