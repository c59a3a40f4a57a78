"""`python -m provider VENDOR` serves until Terraform, or whoever started it, says to stop."""

import os
import signal
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc

from . import acme, ionos, ovh, scaleway
from .service import Method, Service
from .wire import Message

VENDORS = {
    "scaleway": scaleway.VENDOR,
    "ovh": ovh.VENDOR,
    "ionoscloud": ionos.VENDOR,
    "acme": acme.VENDOR,
}


def main() -> None:
    if "TF_PLUGIN_MAGIC_COOKIE" not in os.environ:
        sys.exit("This is a Terraform plugin, and is not meant to be run directly.")
    if "6" not in os.environ.get("PLUGIN_PROTOCOL_VERSIONS", "").split(","):
        sys.exit("This provider speaks only protocol 6.")
    if os.environ.get("PLUGIN_CLIENT_CERT"):
        sys.exit("This provider serves only plaintext. Set TF_DISABLE_PLUGIN_TLS=1.")
    # Like a real provider, it leaves Ctrl-C to Terraform, which answers with a stop request.
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    finished = threading.Event()

    def shut_down(_: Message) -> Message:
        finished.set()
        return Message()

    services: dict[str, dict[str, Method]] = {
        "tfplugin6.Provider": Service(VENDORS[sys.argv[1]]).methods(),
        "plugin.GRPCController": {"Shutdown": shut_down},
    }
    server = grpc.server(ThreadPoolExecutor(32))
    for name, methods in services.items():
        handlers = {
            method: grpc.unary_unary_rpc_method_handler(
                lambda request, _, answer=answer: answer(request), Message.decode, Message.encode
            )
            for method, answer in methods.items()
        }
        server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(name, handlers)])

    folder = os.environ.get("PLUGIN_UNIX_SOCKET_DIR") or tempfile.gettempdir()
    socket = os.path.join(folder, f"plugin{os.getpid()}")
    server.add_insecure_port(f"unix:{socket}")
    server.start()
    print(f"1|6|unix|{socket}|grpc|", flush=True)
    finished.wait()
    server.stop(grace=0.02).wait()
    # The threads of calls that are still waiting for the cloud must not keep the process alive.
    os._exit(0)


main()
