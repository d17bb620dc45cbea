"""Node on Travis CI."""

from sealrun.languages.topics.travis import Defaults, Travis, TravisJob


def _defaults(job: TravisJob) -> Defaults:
    if "yarn.lock" in job.tree:
        return Defaults(["yarn --frozen-lockfile"], ["yarn test"])
    if "package.json" not in job.tree:
        return Defaults(script=["make test"])
    locked = "package-lock.json" in job.tree or "npm-shrinkwrap.json" in job.tree
    return Defaults(["npm ci" if locked else "npm install"], ["npm test"])


TRAVIS = Travis(
    names=("node_js", "node", "nodejs", "javascript"),
    version_keys=("node_js",),
    version_variable="TRAVIS_NODE_VERSION",
    image="node",
    defaults=_defaults,
    tags={"node": "latest", "lts/*": "lts"},
    prefixes=("lts/",),
    named_versions=r"lts/\w+",
)
