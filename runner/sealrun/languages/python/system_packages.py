"""Debian packages, each with the distributions that need it."""

NEEDED_BY = {
    "libpq-dev": ("psycopg2", "psycopg", "psycopg-c"),
    "default-libmysqlclient-dev": ("mysqlclient",),
    "libmagic1t64": ("python-magic",),
    "libldap-dev": ("python-ldap",),
    "libsasl2-dev": ("python-ldap",),
    "libcairo2-dev": ("pycairo", "cairocffi", "cairosvg"),
    "libpango1.0-dev": ("weasyprint",),
    "libcurl4-openssl-dev": ("pycurl",),
    "libkrb5-dev": ("gssapi", "pykerberos"),
    "libgraphviz-dev": ("pygraphviz",),
    "graphviz": ("graphviz", "pydot"),
    "libgl1": ("opencv-python", "opencv-contrib-python"),
    "libglib2.0-0t64": ("opencv-python", "opencv-contrib-python"),
    "unixodbc-dev": ("pyodbc",),
    "libdbus-1-dev": ("dbus-python",),
}
