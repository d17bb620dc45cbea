"""The network proxy, which the code calls the gate to tell it from the user's own proxy.

It lets a step reach only what a policy allows, and logs each host.

It runs inside containers, so it imports only the standard library and the modules that `files.py` lists.
"""
