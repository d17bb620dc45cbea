"""What lowers a Python program's security."""

from sealrun.languages.topics.dangers import IS, Dangers

DANGERS = Dangers(
    shell_commands=r"\bshell\s*=\s*True|\bos\.(?:system|popen)\(",
    unchecked_certificates=rf"\bverify\s*=\s*False|check_hostname{IS}False|_create_unverified_context|CERT_NONE",
    unsafe_deserialising=r"\b(?:pickle|marshal)\.loads?\(|\.unsafe_load\("
    r"|\byaml\.load\((?!.{0,300}(?:Safe|Base)Loader)",
    weak_authentication=rf"(verify_signature|verify_exp){IS}false|\bAllowAny\b",
    open_origins=r"origin_allow_all\s*=\s*true",
    unprotected_requests="csrf_exempt",
)
