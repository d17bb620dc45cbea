"""Ruby on Travis CI."""

from sealrun.languages.topics.travis import Defaults, Travis, TravisJob


def _defaults(job: TravisJob) -> Defaults:
    if "Gemfile" in job.tree or job.setting("gemfile"):
        return Defaults(["bundle install --jobs=3 --retry=3"], ["bundle exec rake"])
    return Defaults(script=["rake"])


TRAVIS = Travis(
    names=("ruby",),
    version_keys=("rvm", "ruby"),
    version_variable="TRAVIS_RUBY_VERSION",
    image="ruby",
    defaults=_defaults,
    prefixes=("ruby-",),
    file_axes={"gemfile": "BUNDLE_GEMFILE"},
    is_default=True,
)
