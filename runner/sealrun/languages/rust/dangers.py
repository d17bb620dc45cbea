"""What lowers a Rust program's security."""

from sealrun.languages.topics.dangers import Dangers

DANGERS = Dangers(
    shell_commands=r'Command::new\("(?:/bin/)?(?:ba)?sh"',
    unchecked_certificates=r"danger_accept_invalid_\w+\(true",
    unsafe_blocks=r"\bunsafe\s*\{",
    open_origins=r"Cors(Layer)?::(very_)?permissive|allow_any_origin|allow_origin\(Any",
)
