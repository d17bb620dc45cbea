"""What lowers a Go program's security."""

from sealrun.languages.topics.dangers import IS, Dangers

DANGERS = Dangers(
    shell_commands=r'[cC]ommand\("(?:/bin/)?(?:ba)?sh"',
    unchecked_certificates=rf"InsecureSkipVerify{IS}true",
    old_tls="VersionTLS1[01]",
)
