"""What lowers a JavaScript program's security."""

from sealrun.languages.topics.dangers import IS, Dangers

DANGERS = Dangers(
    code_from_text=r"\bnew Function\(",
    shell_commands=r"\bshell\s*:\s*true|\bexecSync\(",
    unchecked_certificates=rf"rejectUnauthorized{IS}false|NODE_TLS_REJECT_UNAUTHORIZED",
    unescaped_html=r"\.innerHTML\s*=(?!=)|dangerouslySetInnerHTML",
    weak_authentication=rf"ignoreExpiration{IS}true",
    open_origins=r"\bcors\(\s*\)",
)
