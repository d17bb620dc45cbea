"""Checkouts and artifacts."""

from sealrun.ci.actions.use import ACTIONS_FOLDER, UnsupportedError, Use, items
from sealrun.model import regex as re
from sealrun.model.ci import ORIGIN
from sealrun.model.errors import SealrunError
from sealrun.model.text import one_line
from sealrun.source.repository import remote_address
from sealrun.tools.calls import UNKNOWN


def checkout(use: Use) -> None:
    if UNKNOWN in use["repository"] + use["ref"]:
        raise UnsupportedError("only the run knows what it checks out")
    if _is_own_repository(use):
        _own_commit(use)
    else:
        _other_commit(use)
    if patterns := use.lines("sparse-checkout"):
        use.call("checkout", "sparse", "--cone" if use.flag("sparse-checkout-cone-mode") else "--no-cone", *patterns)


def _is_own_repository(use: Use) -> bool:
    """Whether it names the repository under test, by any name that the `github` context may have for it."""
    from sealrun.ci.github.calls import FOLDERS
    from sealrun.ci.github.contexts import guarded_repository

    if not (named := use["repository"].lower()):
        return True
    addresses = (remote_address(url).partition("/") for url in use.tree.repository.remotes.values())
    own = [name.lower() for host, _, name in addresses if "." in host.strip(".")]
    workflows = (use.tree.text(path) for folder in FOLDERS for path in use.tree.under(folder))
    own.append(guarded_repository(workflows, next(iter(own), "")).lower())
    owner, _, name = named.partition("/")
    return named in own or (owner.endswith("-fork") and name == own[0].partition("/")[2])


def _own_commit(use: Use) -> None:
    ref = use["ref"]
    by_hash = len(ref) >= 7 and any(each.startswith(ref) for each in (use.commit, use.tree.commit.sha))
    if ref and not by_hash and _is_out_of_reach(use, ref):
        raise UnsupportedError(f"it checks out `{one_line(ref, 80)}`, and a job has only the commit and its base")
    use.only_clones = use["path"] in ("", ".") and (by_hash or not ref) and not use["sparse-checkout"]
    use.call("checkout", "own_commit", use["path"], use["clean"].lower())
    # The action takes what is no positive number for 0.
    depth = re.fullmatch(r"0*([0-9]{1,9})(?:\.[0-9]*)?", use["fetch-depth"].strip() or "1")
    tags = "all" if use.flag("fetch-tags") else "none"
    submodules = "in" if use["submodules"].lower() in ("true", "recursive") else "out"
    use.call("checkout", "clone_from", ORIGIN, depth[1] if depth else "0", tags, submodules, "-" if by_hash else ref)


def _is_out_of_reach(use: Use, ref: str) -> bool:
    """Any related branch may be the change's or its base's, which only the job's variables tell."""
    git, commit = use.tree.repository.git, use.tree.commit.sha
    if re.fullmatch(r"[0-9a-f]{40}", ref):
        return git.ask("merge-base", "--is-ancestor", ref, commit) is None
    short = ref.removeprefix("refs/heads/").removeprefix("refs/tags/")
    names = (f"refs/{kind}/{short}^{{commit}}" for kind in ("heads", "remotes/origin", "tags"))
    tips = [tip for name in names if (tip := git.ask("rev-parse", "--verify", "--quiet", name))]
    return bool(tips) and not any(git.ask("merge-base", commit, tip) for tip in tips)


def _other_commit(use: Use) -> None:
    if use["fetch-depth"] not in ("", "1"):
        raise UnsupportedError("it asks for another repository's history, and sealrun fetches only the commit")
    address = f"{(use['github-server-url'] or 'https://github.com').rstrip('/')}/{use['repository']}"
    try:
        remote, tree = use.fetch(address, use["ref"] or "HEAD")
    except SealrunError as error:
        raise UnsupportedError(str(error)) from None
    if tree.submodules and use["submodules"].lower() in ("true", "recursive"):
        raise UnsupportedError("it asks for another repository's submodules, which sealrun does not fetch")
    if use.flag("lfs") and any("LFS" in each for each in tree.missing):
        raise UnsupportedError("it asks for another repository's LFS files, which sealrun does not fetch")
    use.reason = f"sealrun fetched {use['repository']} at {remote.commit[:12]}"
    use.remotes.append(remote)
    use.outputs |= {"commit": remote.commit, "ref": use["ref"]}
    use.call("checkout", "other_commit", use["path"], f"{remote.folder}.git", remote.commit, address)


def upload_artifact(use: Use) -> None:
    use.gates = True
    patterns = [line for line in use.lines("path") if not line.startswith("#")]
    if not patterns:
        return use.fail("the input `path` is required")
    # Before v4, uploads under one name added up, and took hidden files.
    old = bool(re.fullmatch(r"v[123](\.[0-9.]+)?", use.ref))
    hidden = use.flag("include-hidden-files") or use.ref in ("v1", "v2")
    if_exists = "append" if old else "replace" if use.flag("overwrite") else "fail"
    name = "" if use["archive"].lower() == "false" else use["name"] or "artifact"
    return use.call("artifacts", "upload", name, use["if-no-files-found"], str(hidden).lower(), if_exists, *patterns)


def download_artifact(use: Use) -> None:
    use.gates = use.reads_artifacts = True
    if use["name"] and use["artifact-ids"]:
        return use.fail("the inputs `name` and `artifact-ids` cannot be used together")
    if use["name"]:
        return use.call("artifacts", "download", use["path"], "merged", "name", use["name"])
    # Since v5, a single artifact gets no folder of its own.
    layout = "merged" if use.flag("merge-multiple") else "apart" if use.is_older_than(5) else "auto"
    chosen = ("id", *items(use["artifact-ids"])) if use["artifact-ids"] else ("pattern", _bash_pattern(use["pattern"]))
    return use.call("artifacts", "download", use["path"], layout, *chosen)


def merge_artifacts(use: Use) -> None:
    use.gates = use.reads_artifacts = True
    folder, layout = f"{ACTIONS_FOLDER}/merged", "apart" if use.flag("separate-directories") else "merged"
    use.run(f"rm -rf {folder}")
    use.call("artifacts", "download", folder, layout, "pattern", _bash_pattern(use["pattern"]))
    use.call("artifacts", "upload", use["name"], "error", use["include-hidden-files"].lower(), "fail", folder)


def _bash_pattern(text: str) -> str:
    """One of minimatch's patterns as one of bash's."""
    text = re.sub(r"\{([^{},]*,[^{}]*)\}", lambda braces: f"@({braces[1].replace(',', '|')})", text or "*")
    return f"!({text[1:]})" if text.startswith("!") else text
