"""Coding tools and models that the user names. They propose; nothing that they say is believed unchecked."""
