"""`python -m azure_front SIMULATOR FOLDER` serves the simulator's Azure over HTTPS on loopback.

Microsoft's clients refuse plain HTTP. This writes `authority.pem` into the folder, prints the
address that it listens on, and runs until its standard input closes.
"""

import argparse
import http.client
import ipaddress
import ssl
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from socket import socket

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

PEM = serialization.Encoding.PEM
NOT_PASSED_ON = {"host", "content-length", "connection", "transfer-encoding"}


def new_context(folder: Path) -> ssl.SSLContext:
    """An authority of its own signs the server's certificate, since some clients insist on that."""
    authority_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    authority, server = (x509.Name.from_rfc4514_string(f"CN={it}") for it in ("authority", "front"))

    def draft(name: x509.Name, own: ec.EllipticCurvePrivateKey) -> x509.CertificateBuilder:
        now, day = datetime.now(UTC), timedelta(days=1)
        signer = x509.AuthorityKeyIdentifier.from_issuer_public_key(authority_key.public_key())
        return (
            x509.CertificateBuilder(
                authority, name, own.public_key(), x509.random_serial_number(), now - day, now + day
            )
            .add_extension(x509.BasicConstraints(name == authority, None), critical=True)
            .add_extension(x509.SubjectKeyIdentifier.from_public_key(own.public_key()), False)
            .add_extension(signer, critical=False)
        )

    signs_certificates = x509.KeyUsage(True, False, False, False, False, True, True, False, False)
    loopback = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    drafts = {
        "authority.pem": draft(authority, authority_key).add_extension(signs_certificates, True),
        "front.pem": draft(server, key).add_extension(loopback, critical=False),
    }
    for name, builder in drafts.items():
        (folder / name).write_bytes(builder.sign(authority_key, hashes.SHA256()).public_bytes(PEM))
    (folder / "front.key").write_bytes(
        key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "front.pem", folder / "front.key")
    return context


@contextmanager
def serving(simulator: str, folder: Path) -> Iterator[str]:
    """Yields its host and port."""
    behind = simulator.removeprefix("http://")

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def forward(self) -> None:
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            headers = {k: v for k, v in self.headers.items() if k.lower() not in NOT_PASSED_ON}
            connection = http.client.HTTPConnection(behind)
            connection.request(self.command, f"/azure{self.path}", body, headers)
            reply = connection.getresponse()
            inner, outer = f"{simulator}/azure", f"https://{self.headers['host']}"
            content = reply.read().replace(inner.encode(), outer.encode())
            connection.close()
            self.send_response_only(reply.status)
            for name, value in reply.getheaders():
                if name.lower() not in NOT_PASSED_ON:
                    self.send_header(name, value.replace(inner, outer))
            if reply.status < 300:
                # Terraform's provider otherwise waits ten seconds before each poll.
                self.send_header("Retry-After", "1")
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        def __getattr__(self, name: str) -> object:
            if name.startswith("do_"):
                return self.forward
            raise AttributeError(name)

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

        def handle_error(
            self, request: socket | tuple[bytes, socket], address: tuple[str, int]
        ) -> None:
            """A test may kill a client, or have the simulator drop a connection."""
            if not isinstance(sys.exception(), ConnectionError | ssl.SSLEOFError):
                super().handle_error(request, address)

    with Server(("127.0.0.1", 0), Handler) as server:
        server.socket = new_context(folder).wrap_socket(
            server.socket, server_side=True, do_handshake_on_connect=False
        )
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("simulator", help="its URL")
    parser.add_argument("folder", type=Path, help="where to write the certificates")
    arguments = parser.parse_args()
    with serving(arguments.simulator, arguments.folder) as address:
        print(address, flush=True)
        sys.stdin.read()


if __name__ == "__main__":
    main()
