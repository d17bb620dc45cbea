"""The package registries and their clients. A new one is a module here with an `Ecosystem`, and an entry below."""

from sealrun.tools.ecosystems import cargo, conda, go, maven, npm, pypi, rubygems

ECOSYSTEMS = (npm.NPM, pypi.PYPI, cargo.CARGO, rubygems.RUBYGEMS, conda.CONDA, go.GO, maven.MAVEN)
