"""Debian packages, each with the npm packages that need it."""

NEEDED_BY = {
    "libpq-dev": ("libpq",),
    "libcairo2-dev": ("canvas",),
    "libpango1.0-dev": ("canvas",),
}
