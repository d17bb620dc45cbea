"""Ruby on a CI machine."""

from sealrun.languages.topics.machine import CIRCLECI, FOLDER, MachineSupport, PublicImage
from sealrun.model.workspace import DOWNLOADS

_GEMS = f"{FOLDER}/gems/ruby"

MACHINE = MachineSupport(
    runner_programs=("ruby", "gem", "bundle", "rake"),
    dependent_programs=("bundler", "rspec", "rubocop"),
    packages=("ruby", "ruby-dev", "ruby-full", "ruby-bundler"),
    public_images=(PublicImage("ruby", programs=("ruby", "bundle", "gem")), PublicImage("ruby", CIRCLECI)),
    env={"GEM_HOME": _GEMS, "BUNDLE_USER_CACHE": f"{DOWNLOADS}/bundler", "BUNDLE_GLOBAL_GEM_CACHE": "true"},
    # Where images built on Docker's own Ruby keep their gems. The colon adds Ruby's usual folders.
    other_image_env={"GEM_PATH": "/usr/local/bundle:"},
    offline_env={"BUNDLE_RETRY": "0"},
    system_path=(f"{_GEMS}/bin",),
    code_runners=("ruby", "bundle", "rake", "rspec"),
    test_commands=("*rspec *",),
    interpreters=("ruby",),
)
