"""The certificate authority with which one gate answers for every host. Its key is only ever in that gate's memory."""

import datetime
import ipaddress
import ssl
import tempfile
import threading

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

_NAME = "sealrun gate"
_PEM = serialization.Encoding.PEM
_MOST_CONTEXTS = 256


class Authority:
    def __init__(self) -> None:
        self._key, self._host_key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
        self._contexts: dict[str, ssl.SSLContext] = {}
        self._lock = threading.Lock()
        self.certificate = self._issue(None)

    def context(self, host: str) -> ssl.SSLContext:
        """For a server that answers as this host."""
        with self._lock:
            if host not in self._contexts:
                if len(self._contexts) >= _MOST_CONTEXTS:
                    self._contexts.clear()
                self._contexts[host] = self._new_context(host)
            return self._contexts[host]

    def _new_context(self, host: str) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.set_alpn_protocols(["http/1.1"])
        key = self._host_key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        with tempfile.NamedTemporaryFile(buffering=0) as file:  # `ssl` reads a key only from a file
            file.write(key + self._issue(host))
            context.load_cert_chain(file.name)
        return context

    def _issue(self, host: str | None) -> bytes:
        """With no host, the authority's own certificate."""
        is_own, now = host is None, datetime.datetime.now(datetime.UTC)
        key = (self._key if is_own else self._host_key).public_key()
        issuer, subject = (
            x509.Name([x509.NameAttribute(x509.OID_COMMON_NAME, each[-64:])]) for each in (_NAME, host or _NAME)
        )
        usage = x509.KeyUsage(True, False, False, False, False, is_own, is_own, False, False)
        builder = (
            x509.CertificateBuilder(issuer, subject, key, x509.random_serial_number())
            .not_valid_before(now - datetime.timedelta(days=1))
            .not_valid_after(now + datetime.timedelta(days=2))
            .add_extension(x509.BasicConstraints(ca=is_own, path_length=0 if is_own else None), critical=True)
            .add_extension(usage, critical=True)
            .add_extension(x509.SubjectKeyIdentifier.from_public_key(key), critical=False)
            .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key()), critical=False)
        )
        if host:
            builder = builder.add_extension(x509.SubjectAlternativeName([_name_of(host)]), critical=False)
            builder = builder.add_extension(x509.ExtendedKeyUsage([x509.OID_SERVER_AUTH]), critical=False)
        return builder.sign(self._key, hashes.SHA256()).public_bytes(_PEM)


def _name_of(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)
