"""The network proxy, which the code calls the gate to tell it from the user's own proxy.

It ends a step's TLS, lets it reach only what a policy allows, and records each response. A request passes through
`proxy` (the connection), `answers` (the record, or the network), `fetching` (rules, tokens, redirects) and
`upstream`.

It runs inside containers. It may import the standard library, h11, cryptography and the modules that `files.py` lists.
"""
