"""The one cluster and its pool, through the `ovh` SDK and its request signature."""

import json
import os

import ovh


def main() -> None:
    # The SDK takes only the name of an endpoint.
    ovh.client.ENDPOINTS["simulator"] = os.environ["OVH_ENDPOINT"]
    client = ovh.Client(endpoint="simulator")
    clusters = f"/cloud/project/{os.environ['OVH_CLOUD_PROJECT_SERVICE']}/kube"
    [cluster_id] = client.get(clusters)
    cluster = client.get(f"{clusters}/{cluster_id}")
    [pool] = client.get(f"{clusters}/{cluster_id}/nodepool")
    seen = {
        "cluster": [cluster["name"], cluster["region"], cluster["status"]],
        "pool": [pool["flavor"], pool["desiredNodes"], pool["template"]["metadata"]["labels"]],
    }
    print(json.dumps(seen))


if __name__ == "__main__":
    main()
