"""The gate: an HTTP proxy that lets a step reach only what a policy allows, and logs each host.

It runs inside containers, so it imports only the standard library and the modules that `files.py` lists.
"""
