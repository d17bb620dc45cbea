"""Comparisons of sealrun with the test data of other implementations of CI."""
