"""Python: uv, Poetry, PDM, Pipenv, requirements files and setuptools."""
