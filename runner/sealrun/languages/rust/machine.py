"""Rust on a CI machine."""

from sealrun.languages.rust.project import toolchain
from sealrun.languages.topics.machine import CIRCLECI, MachineSupport, PublicImage, Shim, When
from sealrun.model.workspace import HOME

_PROXIES = ("cargo", "rustc", "rustdoc", "rustfmt", "cargo-fmt", "cargo-clippy", "clippy-driver", "cargo-miri")


def _shims(folder: str, when: When) -> tuple[Shim, ...]:
    proxies = tuple(f"{folder}/{name}" for name in _PROXIES)
    return Shim("shims/rustup", (f"{folder}/rustup",), when), Shim("shims/cargo", proxies, when)


MACHINE = MachineSupport(
    runner_programs=("cargo", "rustc", "rustup", "rustdoc", "rustfmt"),
    packages=("cargo", "rustc", "rust", "rustup"),
    obeyed_pins=("rust-toolchain", "rust-toolchain.toml"),
    read_obeyed_pin=toolchain,
    public_images=(PublicImage("rust", programs=("cargo", "rustc")), PublicImage("rust", CIRCLECI)),
    env={"CARGO_HOME": f"{HOME}/.cargo"},
    offline_env={"CARGO_NET_OFFLINE": "true"},
    user_path=(f"{HOME}/.cargo/bin",),
    shims=(
        *_shims("bin", When.WITH_TOOLCHAIN),
        # With no Rust in the image, they still know which one to ask for.
        *_shims("fallback", When.WITHOUT_TOOLCHAIN),
        Shim("scripts/rust.sh", ("rust.sh",)),
    ),
    code_runners=("cargo",),
)
