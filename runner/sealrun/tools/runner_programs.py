"""The programs that GitHub's Ubuntu runner has, and where sealrun gets each.

Those of a language that sealrun knows are in `languages/NAME/machine.py`, which overrules this table.
"""

_SAME_NAME = (
    "ant autoconf automake bison brotli clang clang-format clang-tidy cmake fakeroot flex gfortran git-lfs "
    "lsof lz4 m4 mediainfo nginx parallel patchelf pigz rpm shellcheck sshpass swig tree "
    "yamllint "
    "ansible cpio ed ftp nano screen strace telnet tmux vim xorriso zsync gcc-12 gcc-13 g++-12 g++-13 "
    "gfortran-12 gfortran-13 gfortran-14 clang-17 clang-18 clang-format-17 clang-format-18 clang-tidy-17 clang-tidy-18"
)
_DEBIAN = {
    "acl": "getfacl setfacl",
    "ansible": "ansible-playbook ansible-galaxy",
    "aria2": "aria2c",
    "autoconf": "autoreconf autoheader",
    "automake": "aclocal",
    "bind9-dnsutils": "dig nslookup",
    "bind9-host": "host",
    "clang": "clang++",
    "clang-17": "clang++-17",
    "clang-18": "clang++-18",
    "cmake": "ctest cpack",
    "composer": "composer",
    "default-mysql-client": "mysql mysqladmin",
    "iproute2": "ip ss",
    "iputils-ping": "ping",
    "libtool": "libtoolize",
    "net-tools": "netstat ifconfig",
    "netcat-openbsd": "nc netcat",
    "ninja-build": "ninja",
    "p7zip-full": "7z 7za",
    "php-cli": "php",
    "postgresql-client": "psql pg_isready createdb dropdb pg_dump pg_restore",
    "libpq-dev": "pg_config",
    "psmisc": "fuser killall pstree",
    "texinfo": "makeinfo",
    "tcl": "tclsh",
    "upx-ucl": "upx",
    "uuid-runtime": "uuidgen",
    "xvfb": "xvfb-run Xvfb",
}
PACKAGE_OF = {name: name for name in _SAME_NAME.split()} | {
    program: package for package, programs in _DEBIAN.items() for program in programs.split()
}
# The runner has these libraries with their headers.
RUNNER_LIBRARIES = ("libsqlite3-dev", "libpq-dev", "default-libmysqlclient-dev", "libclang-dev")
# The runner's `gcc` is older than Debian's. Where an image has this package, these programs are that version's.
RUNNER_GCC = "g++-13"
GCC_LINKS = {"cc": "gcc-13", "gcc": "gcc-13", "c++": "g++-13", "g++": "g++-13", "gcov": "gcov-13"}
# Errors that the runner's version may not give: former warnings, and names from headers that no longer come along.
GCC_DIFFERENCES = r"(?m)error: .{0,300}(?:\[-W[\w=+-]{1,80}\]$|is not a member of .std)"
# Debian's `yq` is another program.
TOOL_OF = {
    "yq": "go-yq",
    "dotnet": "dotnet",
    "pwsh": "powershell",
    "helm": "kubernetes-helm",
    "kubectl": "kubernetes-client",
    "kustomize": "kustomize",
}
# conda-forge packages that actions install and an untrusted change may ask for, each with the programs that Debian
# then need not supply.
PROGRAMS_OF_TOOL = {"maven": ("mvn",), "golangci-lint": ()}
# A check outside a job finds these before it has failed for lack of one.
EVERYDAY = ("cmake", "ctest", "yq", "uuidgen")
# The job that runs a project's git hooks installs pre-commit with this.
HOOK_INSTALLER = "uv"
# Those that are not available, and why.
REFUSED = {
    **dict.fromkeys(("docker", "docker-compose", "podman", "buildah"), "a job gets no container engine"),
    "gh": "a job gets no token for GitHub's API",
    **dict.fromkeys(("snap", "conda"), "sealrun installs system packages only through apt-get"),
    **dict.fromkeys(("systemctl", "service"), "sealrun cannot do that here; name the server under `services`"),
    **dict.fromkeys(("swift", "ghc", "julia", "kotlinc"), "sealrun has no toolchain for that language"),
}
