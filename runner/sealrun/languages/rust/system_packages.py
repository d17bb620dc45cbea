"""Debian packages, each with the crates that need it."""

NEEDED_BY = {
    "libpq-dev": ("pq-sys",),
    "default-libmysqlclient-dev": ("mysqlclient-sys",),
    "libsqlite3-dev": ("libsqlite3-sys",),
    "libxml2-dev": ("libxml",),
    "libclang-dev": ("bindgen",),
    "cmake": ("cmake",),
    "protobuf-compiler": ("prost-build",),
    "libdbus-1-dev": ("libdbus-sys",),
    "libudev-dev": ("libudev-sys",),
    "libasound2-dev": ("alsa-sys",),
    "libpcap-dev": ("pcap",),
}
