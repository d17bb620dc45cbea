"""Debian packages, each with the gems that need it."""

NEEDED_BY = {
    "libpq-dev": ("pg",),
    "default-libmysqlclient-dev": ("mysql2",),
    "libcurl4-openssl-dev": ("curb",),
    "libxml2-dev": ("libxml-ruby",),
    "cmake": ("rugged",),
}
