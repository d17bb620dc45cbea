"""Python on Travis CI, which has no default `script` for it."""

from sealrun.languages.topics.travis import Defaults, Preinstalled, Travis, TravisJob


def _defaults(job: TravisJob) -> Defaults:
    return Defaults(["pip install -r requirements.txt"] if "requirements.txt" in job.tree else [])


TRAVIS = Travis(
    names=("python",),
    version_keys=("python",),
    version_variable="TRAVIS_PYTHON_VERSION",
    image="python",
    defaults=_defaults,
    preinstalled=(Preinstalled("pytest", r"\bpy\.?test\b", "pip install pytest"),),
)
