"""OpenJDK, from conda-forge. Run as a script, it installs Maven."""

import shutil
import subprocess
from pathlib import Path

from toolchain_sources import from_conda, install, leave, record, solve

MAVEN = "3.9"
# Where start-java writes the settings that only a running step knows.
SETTINGS = Path("/tmp/.java")


def finish(prefix: Path, release: str) -> None:
    jdk = prefix / "lib/jvm" if (prefix / "lib/jvm").is_dir() else prefix
    # Java 8 keeps these in its runtime's folder.
    libraries, settings = (jdk / "jre/lib",) * 2 if (jdk / "jre").is_dir() else (jdk / "lib", jdk / "conf")
    (settings / "net.properties").unlink()
    (settings / "net.properties").symlink_to(SETTINGS / "net.properties")
    # The JDK prefers this file to `cacerts`, if it exists.
    (libraries / "security/jssecacerts").symlink_to(SETTINGS / "cacerts")
    _make_home(jdk, prefix / "home")
    processor = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
    Path(f"/toolchains/jvm/temurin-{release.partition('.')[0]}-jdk-{processor}").symlink_to(prefix / "home")
    subprocess.run([jdk / "bin/java", "-version"], check=True)


def _make_home(jdk: Path, home: Path) -> None:
    """JAVA_HOME: links to the JDK's files, with start-java in place of `java`. The JVM's `java.home` stays the JDK."""
    entries = list(jdk.iterdir())
    home.mkdir()
    subprocess.run(["cp", "-as", *entries, home], check=True)
    shutil.rmtree(home / "conda-meta", ignore_errors=True)
    launcher = home / "bin/java"
    launcher.unlink()
    launcher.write_text(f'#!/bin/sh\nexec /opt/sealrun/bin/start-java {jdk}/bin/java "$@"\n')
    launcher.chmod(0o755)


def install_maven() -> None:
    """Without the JDK that its package depends on."""
    package, prefix = solve("maven", MAVEN)[0], Path("/opt/maven")
    install([package], prefix)
    (prefix / "home").symlink_to(next(prefix.rglob("maven-model-builder-*.jar")).parents[1])
    record("maven", str(package.version))
    leave()


SOURCES = (lambda version: from_conda("openjdk", version),)

if __name__ == "__main__":
    install_maven()
