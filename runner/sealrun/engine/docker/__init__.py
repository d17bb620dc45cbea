"""The back end for Docker and for engines that speak its API."""
