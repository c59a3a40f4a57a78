"""The one cluster with its pools and its window, through `azure-mgmt-containerservice`."""

import json
import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import requests
from azure.core.credentials import AccessToken
from azure.mgmt.containerservice import ContainerServiceClient

from azure_front import serving


class Secret:
    """Microsoft's own credential would first ask Microsoft whether it knows this login host."""

    def __init__(self, base: str) -> None:
        self.url = f"{base}/{os.environ['ARM_TENANT_ID']}/oauth2/v2.0/token"

    def get_token(self, *scopes: str, **_: object) -> AccessToken:
        form = {
            "grant_type": "client_credentials",
            "client_id": os.environ["ARM_CLIENT_ID"],
            "client_secret": os.environ["ARM_CLIENT_SECRET"],
            "scope": " ".join(scopes),
        }
        reply = requests.post(self.url, form, timeout=60).json()
        return AccessToken(reply["access_token"], int(time.time()) + reply["expires_in"])

    def close(self) -> None:
        pass


def main() -> None:
    simulator = os.environ["ARM_METADATA_HOSTNAME"].removesuffix("/azure")
    with TemporaryDirectory() as folder, serving(simulator, Path(folder)) as address:
        os.environ["REQUESTS_CA_BUNDLE"] = f"{folder}/authority.pem"
        base = f"https://{address}"
        client = ContainerServiceClient(Secret(base), os.environ["ARM_SUBSCRIPTION_ID"], base)
        [cluster] = client.managed_clusters.list()
        pools = client.agent_pools.list("shop", "main")
        [window] = client.maintenance_configurations.list_by_managed_cluster("shop", "main")
        seen = {
            "cluster": [cluster.name, cluster.location, cluster.current_kubernetes_version],
            "pools": [[it.name, it.mode, it.count, it.node_labels, it.node_taints] for it in pools],
            "window": [window.name, window.maintenance_window.schedule.weekly.day_of_week],
        }
    print(json.dumps(seen))


if __name__ == "__main__":
    main()
