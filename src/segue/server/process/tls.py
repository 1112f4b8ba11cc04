"""The operator's certificate, or one signed by a CA that is kept in the data directory."""

import ipaddress
import ssl
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID
from filelock import FileLock

from segue.errors import SegueError
from segue.server.http.middleware import host_names
from segue.settings import Settings

AUTHORITY_DAYS = 3650
SERVER_DAYS = 397
"""The longest that every browser accepts. Each start makes a new one."""


@dataclass(frozen=True)
class Chain:
    certificate: Path
    key: Path | None = None
    """None if it is in the certificate's file."""
    authority: Path | None = None


def chain(settings: Settings) -> Chain | None:
    if settings.tls_cert:
        return _operators(settings.tls_cert, settings.tls_key)
    if settings.tls_key:
        raise SegueError("setting tls_key: needs tls_cert as well")
    if not settings.tls:
        return None
    folder = settings.data_dir / "tls"
    try:
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        with FileLock(folder / ".lock"):
            return _generated(folder, ["127.0.0.1", "::1", *host_names(settings)])
    except OSError as error:
        raise SegueError(f"{error.filename or folder}: {error.strerror}") from None
    except (ValueError, TypeError):
        raise SegueError(f"{folder}: the CA cannot be read; remove it for a new one") from None


def _operators(certificate: Path, key: Path | None) -> Chain:
    files = " and ".join(str(each) for each in (certificate, key) if each)
    try:
        # Without a password, OpenSSL would ask for one on the terminal.
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except ssl.SSLError:
        raise SegueError(f"{files}: not a PEM certificate with its own unencrypted key") from None
    except OSError as error:
        raise SegueError(f"{files}: {error.strerror}") from None
    return Chain(certificate, key)


def _generated(folder: Path, names: list[str]) -> Chain:
    public, private, server = folder / "ca.pem", folder / "ca.key", folder / "server.pem"
    if not public.exists():
        made = ec.generate_private_key(ec.SECP256R1())
        _write(private, _pem(made), 0o600)
        _write(public, _pem(_authority(made)), 0o644)
    authority = x509.load_pem_x509_certificate(public.read_bytes())
    signer = serialization.load_pem_private_key(private.read_bytes(), None)
    if not isinstance(signer, ec.EllipticCurvePrivateKey):
        raise ValueError
    key = ec.generate_private_key(ec.SECP256R1())
    certificate = (
        _builder("Segue", key, SERVER_DAYS)
        .issuer_name(authority.subject)
        .add_extension(x509.SubjectAlternativeName(_alternatives(names)), False)
        .add_extension(x509.BasicConstraints(False, None), True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), False)
        .add_extension(
            x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), False
        )
        .sign(signer, hashes.SHA256())
    )
    # One file, so that no worker can read a certificate with another worker's key.
    _write(server, _pem(certificate) + _pem(key), 0o600)
    return Chain(server, authority=public)


def _authority(key: ec.EllipticCurvePrivateKey) -> x509.Certificate:
    name = "Segue local CA"
    signs_certificates = x509.KeyUsage(False, False, False, False, False, True, True, False, False)
    return (
        _builder(name, key, AUTHORITY_DAYS)
        .issuer_name(_name(name))
        .add_extension(x509.BasicConstraints(True, 0), True)
        .add_extension(signs_certificates, True)
        .sign(key, hashes.SHA256())
    )


def _builder(name: str, key: ec.EllipticCurvePrivateKey, days: int) -> x509.CertificateBuilder:
    start = datetime.now(UTC) - timedelta(days=1)
    return (
        x509.CertificateBuilder()
        .subject_name(_name(name))
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(start)
        .not_valid_after(start + timedelta(days=days))
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False)
    )


def _name(common: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, common)])


def _alternatives(names: list[str]) -> list[x509.GeneralName]:
    found: list[x509.GeneralName] = []
    for name in dict.fromkeys(names):
        try:
            found.append(x509.IPAddress(ipaddress.ip_address(name)))
        except ValueError:
            if name.isascii() and "*" not in name.removeprefix("*."):
                found.append(x509.DNSName(name))
    return found


def _pem(item: x509.Certificate | ec.EllipticCurvePrivateKey) -> bytes:
    if isinstance(item, x509.Certificate):
        return item.public_bytes(serialization.Encoding.PEM)
    return item.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )


def _write(path: Path, content: bytes, mode: int) -> None:
    partial = path.with_name(f"{path.name}.new")
    partial.touch(mode)
    partial.write_bytes(content)
    partial.replace(path)
