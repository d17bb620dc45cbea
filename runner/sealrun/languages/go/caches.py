"""The caches of Go's compiler and linters."""

from collections.abc import Iterator
from functools import lru_cache

from sealrun.languages.topics.caches import AUTOMATION, Caches, CachingStep
from sealrun.model.plan import CompilerCache
from sealrun.source.tree import Tree
from sealrun.tools.files import mentions

_GO_CACHE = "home/.cache/go-build"
_GO_CACHES = (_GO_CACHE, "home/.cache/golangci-lint", "home/.cache/staticcheck")
# Go does not track the headers and libraries that cgo finds outside a package. So this deletes linked programs, and
# packages with C objects other than the standard library's. The last line does what `go clean -testcache` does.
_FORGET_C_AND_TESTS = rf"""mkdir -p {_GO_CACHE} && rm -rf {_GO_CACHE}/fuzz {_GO_CACHE}/??/*-d/
find {_GO_CACHE} -name '*-d' -type f -exec env LC_ALL=C grep -lF '_x001.o  ' {{}} + |
    xargs -r env LC_ALL=C grep -LE 'x_cgo_init|net\._C2func_getaddrinfo|os/user\._Cfunc_' | xargs -r rm -f
date +%s%N > {_GO_CACHE}/testexpire.txt"""
_GO = CompilerCache(_GO_CACHES, then=_FORGET_C_AND_TESTS, lasting=_GO_CACHES)
_NATIVE_SOURCES = (".h", ".hh", ".hpp", ".hxx", ".s", ".S", ".sx", ".swig", ".swigcxx")


def _for_step(caching: CachingStep) -> Iterator[CompilerCache]:
    if caching.has_toolchain and caching.compiles and _go_tracks_its_inputs(caching.tree):
        yield _GO


@lru_cache(maxsize=4)
def _go_tracks_its_inputs(tree: Tree) -> bool:
    """Go and its linters do not track a file that is included from another folder, or that a plugin reads."""
    imports_c = r'(^|;|\*/|import[[:space:]]*[(]?)[[:space:]]*["`]C["`]'
    return not (
        any(path.endswith(_NATIVE_SOURCES) for path in tree.entries)
        or mentions(tree, imports_c, "*.go")
        or mentions(tree, "-toolexec|-vettool|ruleguard|template-path|[.]so([^a-z]|$)", *AUTOMATION, "*.golangci.json")
        or tree.named_like(".custom-gcl.*")
    )


CACHES = Caches(_for_step)
