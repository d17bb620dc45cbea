"""Debian packages for well-known needs."""

from collections.abc import Iterable, Mapping

from sealrun.model import regex as re

# A Debian package, and the files and programs whose absence it mends.
_PROVIDES = {
    "libpq-dev": "libpq libpq-fe pq pg_config",
    "default-libmysqlclient-dev": "mysql mariadb libmariadb mysqlclient mysql_config",
    "libsqlite3-dev": "sqlite3 libsqlite3",
    "libmagic1t64": "libmagic",
    "libldap-dev": "lber ldap",
    "libsasl2-dev": "sasl",
    "libcairo2-dev": "cairo libcairo",
    "libpango1.0-dev": "pangocairo libpango-1 libpangoft2-1",
    "libcurl4-openssl-dev": "curl curl-config",
    "libkrb5-dev": "gssapi krb5 krb5-config",
    "libgraphviz-dev": "cgraph",
    "graphviz": "dot",
    "libgl1": "libGL",
    "libglib2.0-0t64": "libglib-2 libgthread-2",
    "unixodbc-dev": "sql libodbc",
    "libxml2-dev": "libxml2 libxml-2 xmlversion",
    "libclang-dev": "libclang",
    "cmake": "cmake",
    "protobuf-compiler": "protoc",
    "libdbus-1-dev": "dbus-1 dbus",
    "libudev-dev": "libudev",
    "libasound2-dev": "alsa asoundlib",
    "libpcap-dev": "pcap",
}
# Others that CI jobs install, and that Ubuntu and Debian call the same.
_SAME_NAME = (
    "aspell aspell-en bats clang ffmpeg fish ghostscript gnupg imagemagick libbz2-dev libenchant-2-dev libev-dev "
    "libfreetype-dev libgeos-dev libgmp-dev libicu-dev libjpeg-dev liblz4-dev liblzma-dev libmagic-dev libpcre2-dev "
    "libpng-dev libreadline-dev libseccomp-dev libsnappy-dev libsodium-dev libsystemd-dev libusb-1.0-0-dev "
    "libvips-dev libx11-dev libxmlsec1-dev libxslt1-dev libzmq3-dev libzstd-dev mercurial nasm ninja-build pandoc "
    "poppler-utils ripgrep rsync shellcheck sqlite3 subversion swig tesseract-ocr tmux zsh zstd"
)
# A hosted runner's PHP has these extensions.
_PHP = (
    "php-cli php-cgi php-phpdbg php-bcmath php-bz2 php-curl php-gd php-gmp php-intl php-mbstring php-mysql php-pgsql "
    "php-soap php-sqlite3 php-xml php-zip"
)
# Debian's packages, and their names elsewhere. Those under "" have nothing to do in sealrun's images.
_ELSEWHERE = {
    "": "apt-transport-https software-properties-common sudo gcompat libc6-compat musl-locales openrc shadow",
    "build-essential": "build-base alpine-sdk",
    "chromium": "chromium-browser google-chrome-stable",
    "chromium-driver": "chromium-chromedriver",
    # A hosted runner's Clang has the sanitizers' libraries.
    "clang libclang-rt-dev": "clang",
    **{f"clang-{major} libclang-rt-{major}-dev": f"clang-{major}" for major in (17, 18, 19, 22)},
    _PHP: "php-cli",
    f"composer {_PHP}": "composer",
    "default-jdk-headless": "openjdk-11-jdk openjdk-11-jdk-headless openjdk-17-jdk openjdk-17-jdk-headless",
    "default-jre-headless": "openjdk-11-jre openjdk-11-jre-headless openjdk-17-jre openjdk-17-jre-headless",
    "default-libmysqlclient-dev": "libmysqlclient-dev mariadb-dev mariadb-connector-c-dev mysql-dev",
    "default-mysql-client": "mysql-client",
    "firefox-esr": "firefox",
    "gnupg": "gnupg2",
    "libasound2t64": "libasound2",
    "libbz2-dev": "bzip2-dev",
    "libc6-dev": "libc-dev",
    "libcairo2-dev": "cairo-dev",
    "libcurl4-openssl-dev": "curl-dev",
    "libegl1": "libegl1-mesa",
    "libenchant-2-dev": "libenchant-dev",
    "libffi-dev": "libffi",
    "libfreetype-dev": "freetype-dev libfreetype6-dev",
    "libgdk-pixbuf-2.0-0": "libgdk-pixbuf2.0-0",
    "libgl1": "libgl1-mesa-glx",
    "libglib2.0-0t64": "libglib2.0-0",
    "libgmp-dev": "gmp-dev",
    "libgtk-3-0t64": "libgtk-3-0",
    "libicu-dev": "icu-dev",
    "libjpeg-dev": "jpeg-dev libjpeg-turbo-dev libjpeg-turbo8-dev libjpeg8-dev",
    "libkrb5-dev": "krb5-dev",
    "libldap-dev": "openldap-dev libldap2-dev",
    "liblzma-dev": "xz-dev",
    "libmagic1t64": "libmagic libmagic1",
    "libncurses-dev": "ncurses-dev libncurses5-dev libncursesw5-dev",
    "libpq-dev": "postgresql-dev",
    "libpq5": "libpq postgresql-libs",
    "libreadline-dev": "readline-dev",
    "libsqlite3-dev": "sqlite-dev",
    "libssl-dev": "openssl-dev libressl-dev",
    "libstdc++6": "libstdc++",
    "libxslt1-dev": "libxslt-dev",
    "libyaml-dev": "yaml-dev",
    "linux-libc-dev": "linux-headers",
    "locales-all": "language-pack-de language-pack-en language-pack-es language-pack-fr language-pack-ja",
    "netcat-openbsd": "netcat",
    "ninja-build": "ninja",
    "openssh-client": "openssh openssh-keygen",
    "pkg-config": "pkgconfig",
    "sqlite3": "sqlite",
    "xvfb xauth": "xvfb",
    "xz-utils": "xz",
    "zlib1g-dev": "zlib-dev",
}
# Those that jobs often install, and that every image has.
_IN_BASE = (
    "bash binutils build-essential bzip2 ca-certificates coreutils curl file findutils g++ gcc gettext git grep gzip "
    "jq less libc6-dev libffi-dev libssl-dev libstdc++6 libyaml-dev linux-libc-dev locales make openssl patch perl "
    "pkg-config procps python3 python3-venv sed tar tzdata unzip xz-utils zip zlib1g-dev "
    "bc bsdextrautils gawk gnupg openssh-client python3-setuptools rsync sqlite3 time wget xxd zstd"
)
IN_BASE = frozenset(_IN_BASE.split())
OTHER_NAMES = {name: ours for ours, names in _ELSEWHERE.items() for name in names.split()}


def well_known(names: set[str]) -> list[str]:
    """One name that Debian lacks would fail the whole image, so only these are taken from a project's CI."""
    return sorted(names.intersection([*_PROVIDES, *_SAME_NAME.split()]))


def package_for(missing: str) -> str:
    """The package that has a missing library, header or program; failing that, a guess from its name."""
    stem = missing.rpartition("/")[2].partition(".")[0]
    if known := next((package for package, files in _PROVIDES.items() if stem in files.split()), None):
        return known
    library = re.search(r"\.(h|hpp|so)\b", missing)
    return f"lib{stem.lower().removeprefix('lib')}-dev" if library else stem.lower()


def packages_needed(needed_by: Mapping[str, tuple[str, ...]], dependencies: set[str]) -> tuple[str, ...]:
    """`needed_by` is a language's table of Debian packages, each with the dependencies that need it."""
    return tuple(package for package, users in needed_by.items() if dependencies.intersection(users))


def debian_names(names: Iterable[str]) -> list[str]:
    """What Debian 13 calls packages that may be named as on Ubuntu, Alpine or an older Debian."""
    return [re.sub(r"^py3-", "python3-", each) for name in names for each in OTHER_NAMES.get(name, name).split()]


def is_package_name(name: str) -> bool:
    """apt would take one that ends in a hyphen for a removal, and one in `.deb` for a file."""
    return bool(re.fullmatch(r"[a-z0-9][a-z0-9+.-]{0,99}(?<!-)(?<!\.deb)", name))
