"""The engine protocol and its back ends."""
