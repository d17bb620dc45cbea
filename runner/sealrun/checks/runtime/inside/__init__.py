"""Runs inside a runtime step's container, on the image's Python (3.9 or later) and its standard library alone.

It is shipped as a zip file, so its modules import each other by relative names and nothing else of sealrun's.
"""
