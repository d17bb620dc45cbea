"""Pure functions from a Tree to a Plan."""
