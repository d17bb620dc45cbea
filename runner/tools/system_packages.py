"""Debian packages for well-known needs."""

import re

# A Debian package: the files and programs whose absence it mends, and the dependencies that need it.
_NEEDS = {
    "libpq-dev": (
        "libpq libpq-fe pq pg_config",
        "python:psycopg2 python:psycopg python:psycopg-c ruby:pg rust:pq-sys node:libpq",
    ),
    "default-libmysqlclient-dev": (
        "mysql mariadb libmariadb mysqlclient mysql_config",
        "python:mysqlclient ruby:mysql2 rust:mysqlclient-sys",
    ),
    "libsqlite3-dev": ("sqlite3 libsqlite3", "rust:libsqlite3-sys"),
    "libmagic1t64": ("libmagic", "python:python-magic"),
    "libldap-dev": ("lber ldap", "python:python-ldap"),
    "libsasl2-dev": ("sasl", "python:python-ldap"),
    "libcairo2-dev": ("cairo libcairo", "python:pycairo python:cairocffi python:cairosvg node:canvas"),
    "libpango1.0-dev": ("pangocairo libpango-1 libpangoft2-1", "python:weasyprint node:canvas"),
    "libcurl4-openssl-dev": ("curl curl-config", "python:pycurl ruby:curb"),
    "libkrb5-dev": ("gssapi krb5 krb5-config", "python:gssapi python:pykerberos"),
    "libgraphviz-dev": ("cgraph", "python:pygraphviz"),
    "graphviz": ("dot", "python:graphviz python:pydot"),
    "libgl1": ("libGL", "python:opencv-python python:opencv-contrib-python"),
    "libglib2.0-0t64": ("libglib-2 libgthread-2", "python:opencv-python python:opencv-contrib-python"),
    "unixodbc-dev": ("sql libodbc", "python:pyodbc"),
    "libxml2-dev": ("libxml2 libxml-2 xmlversion", "rust:libxml ruby:libxml-ruby"),
    "libclang-dev": ("libclang", "rust:bindgen"),
    "cmake": ("cmake", "rust:cmake ruby:rugged"),
    "protobuf-compiler": ("protoc", "rust:prost-build"),
    "libdbus-1-dev": ("dbus-1 dbus", "python:dbus-python rust:libdbus-sys"),
    "libudev-dev": ("libudev", "rust:libudev-sys"),
    "libasound2-dev": ("alsa asoundlib", "rust:alsa-sys"),
    "libpcap-dev": ("pcap", "rust:pcap"),
}
# Others that CI jobs install, and that Ubuntu and Debian call the same.
_SAME_NAME = (
    "aspell aspell-en bats clang ffmpeg fish ghostscript gnupg imagemagick libbz2-dev libenchant-2-dev libev-dev "
    "libfreetype-dev libgeos-dev libgmp-dev libicu-dev libjpeg-dev liblz4-dev liblzma-dev libmagic-dev libpcre2-dev "
    "libpng-dev libreadline-dev libseccomp-dev libsnappy-dev libsodium-dev libsystemd-dev libusb-1.0-0-dev "
    "libvips-dev libx11-dev libxmlsec1-dev libxslt1-dev libzmq3-dev libzstd-dev mercurial nasm ninja-build pandoc "
    "poppler-utils ripgrep rsync shellcheck sqlite3 subversion swig tesseract-ocr tmux zsh zstd"
)


def well_known(names: set[str]) -> list[str]:
    """One name that Debian lacks would fail the whole image, so only these are taken from a project's CI."""
    return sorted(names.intersection([*_NEEDS, *_SAME_NAME.split()]))


def package_for(missing: str) -> str:
    """The package that has a missing library, header or program; failing that, a guess from its name."""
    stem = missing.rpartition("/")[2].partition(".")[0]
    if known := next((package for package, (files, _) in _NEEDS.items() if stem in files.split()), None):
        return known
    library = re.search(r"\.(h|hpp|so)\b", missing)
    return f"lib{stem.lower().removeprefix('lib')}-dev" if library else stem.lower()


def packages_needed(stack: str, dependencies: set[str]) -> tuple[str, ...]:
    names = {f"{stack}:{name}" for name in dependencies}
    return tuple(package for package, (_, users) in _NEEDS.items() if names.intersection(users.split()))
