"""Which of a tree's files import which."""
