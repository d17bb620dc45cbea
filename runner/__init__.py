"""sealrun: does this commit pass, and where is the proof?"""

__version__ = "0.1.0"
