"""What lowers a Java program's security."""

from sealrun.languages.topics.dangers import Dangers

DANGERS = Dangers(
    code_from_text=r"\bnew (?:ScriptEngineManager|GroovyShell|SpelExpressionParser)\(",
    shell_commands=r"""getRuntime\(\)\s*\.exec\(|(?:ProcessBuilder|\.command)\(\s*"(?:(?:/bin/)?(?:ba)?sh|cmd(?:\.exe)?)\"""",
    unchecked_certificates=r"NoopHostnameVerifier|ALLOW_ALL_HOSTNAME_VERIFIER|TrustAllStrategy|TrustSelfSignedStrategy"
    r"|InsecureTrustManagerFactory|[hH]ostnameVerifier\(\s*\([^()]*\)\s*->\s*true"
    r"|checkServerTrusted\([^()]*\)[\w\s.]*\{\s*\}",
    unsafe_deserialising=r"\bnew (?:\w+\.)*(?:ObjectInputStream|XMLDecoder)\(|\.enableDefaultTyping\("
    r"|LaissezFaireSubTypeValidator|AnyTypePermission\.ANY",
    unescaped_html=r"\bth:utext\b|\bdisableHtmlEscaping\(",
    unsafe_blocks=r"\b(?:sun|jdk\.internal)\.misc\.Unsafe\b",
    weak_authentication=r"\.permitAll\(|@PermitAll\b|NoOpPasswordEncoder|\.parse(?:ClaimsJwt|UnsecuredClaims)\("
    r"|\bAlgorithm\.none\(",
    open_origins=r'@CrossOrigin\b(?:\s*$|\s+[@\w]|\([^()]*"\*")|allowedOrigin\w*\([^)]*"\*"',
    old_tls=r'getInstance\("(?:SSLv3|TLSv1|TLSv1\.1)"',
    unprotected_requests=r"\.csrf\((?:\)\s*\.disable\(|\w+::disable|\s*\(?\w+\)?\s*->\s*\w+\.disable\()",
)
