"""The certificate authority with which the gate answers for a default registry. Only steps trust it.

cryptography and filelock are imported on use, since they would cost a cached run about 80 ms.
"""

import datetime
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from sealrun.config.atomic import replacing
from sealrun.config.folders import cache_folder
from sealrun.config.host import HostSettings
from sealrun.tools.ecosystems import ECOSYSTEMS

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ec import EllipticCurvePrivateKey

# The ecosystems whose default registry the gate may answer for.
DETOURED = {each.name: each for each in ECOSYSTEMS if each.detour_variable}
_NAME = "sealrun gate"
_START = b"-----BEGIN CERTIFICATE-----"


def has_detours(host: HostSettings) -> bool:
    """With no bundle from the host, steps use their image's, which the authority cannot join."""
    return bool(host.certificates) and any(each.detour_variable in host.mirrors for each in DETOURED.values())


def trusted_by_steps(host: HostSettings) -> bytes:
    return host.certificates + (_START + _authority().partition(_START)[2] if host.certificates else b"")


def identity(name: str) -> str:
    """A private key and a certificate for this host name, as PEM."""
    return _identity(name, _authority())


@cache
def _identity(name: str, authority: bytes) -> str:
    from cryptography.hazmat.primitives.asymmetric.ec import EllipticCurvePrivateKey
    from cryptography.hazmat.primitives.serialization import load_pem_private_key

    key = load_pem_private_key(authority, None)
    assert isinstance(key, EllipticCurvePrivateKey)
    return _issue(name, key).decode()


def _authority() -> bytes:
    return _kept_in(cache_folder("gate") / "authority.pem")


@cache
def _kept_in(file: Path) -> bytes:
    from filelock import FileLock

    with FileLock(file.with_suffix(".lock")):
        if not file.exists():
            with replacing(file) as part:
                part.touch(0o600)
                part.write_bytes(_issue(_NAME, None))
        return file.read_bytes()


def _issue(name: str, issuer: "EllipticCurvePrivateKey | None") -> bytes:
    """With no issuer, it is an authority that signs itself."""
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    key, own = ec.generate_private_key(ec.SECP256R1()), issuer is None
    signer, now = issuer or key, datetime.datetime.now(datetime.UTC)
    subject, signed_by = (x509.Name([x509.NameAttribute(x509.OID_COMMON_NAME, each)]) for each in (name, _NAME))
    usage = x509.KeyUsage(True, False, False, False, False, own, own, False, False)
    builder = (
        x509.CertificateBuilder(signed_by, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - datetime.timedelta(days=1))
        .not_valid_after(now + datetime.timedelta(days=36500 if own else 30))
        .add_extension(x509.BasicConstraints(ca=own, path_length=0 if own else None), critical=True)
        .add_extension(usage, critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), critical=False)
    )
    if not own:
        builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(name)]), critical=False)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return private + builder.sign(signer, hashes.SHA256()).public_bytes(pem)
