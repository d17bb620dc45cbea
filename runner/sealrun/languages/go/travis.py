"""Go on Travis CI."""

from sealrun.languages.topics.travis import Defaults, Travis, TravisJob

# Travis builds code that is not a module in a copy under GOPATH, where it can import its own packages.
_INTO_GOPATH = r"""export GO111MODULE=auto GOPATH=$HOME/gopath PATH=$HOME/gopath/bin:$PATH
export TRAVIS_BUILD_DIR=$GOPATH/src/$TRAVIS_GO_IMPORT_PATH
mkdir -p "$TRAVIS_BUILD_DIR" && cp -R . "$TRAVIS_BUILD_DIR" && cd "$TRAVIS_BUILD_DIR" || exit
"""


def _defaults(job: TravisJob) -> Defaults:
    makes = any(name in job.tree for name in ("GNUmakefile", "Makefile", "BSDmakefile", "makefile"))
    script = ["make" if makes else "go test -v ./..."]
    if "go.mod" in job.tree:
        return Defaults(["go mod download"], script)
    path = job.setting("go_import_path") or f"github.com/{job.repository}"
    return Defaults([] if makes else ["go get -t ./..."], script, {"TRAVIS_GO_IMPORT_PATH": path}, _INTO_GOPATH)


TRAVIS = Travis(
    names=("go", "golang"),
    version_keys=("go",),
    version_variable="TRAVIS_GO_VERSION",
    image="golang",
    defaults=_defaults,
)
