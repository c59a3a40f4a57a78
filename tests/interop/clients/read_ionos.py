"""The one cluster and its pool, through the `ionoscloud` SDK."""

import json
import os

import ionoscloud


def main() -> None:
    configuration = ionoscloud.Configuration(
        host=os.environ["IONOS_API_URL"], token=os.environ["IONOS_TOKEN"]
    )
    api = ionoscloud.KubernetesApi(ionoscloud.ApiClient(configuration))
    [cluster] = api.k8s_get(depth=1).items
    [pool] = api.k8s_nodepools_get(cluster.id, depth=1).items
    seen = {
        "cluster": [cluster.properties.name, cluster.metadata.state],
        "pool": [pool.properties.ram_size, pool.properties.node_count, pool.properties.labels],
        "nodes": len(api.k8s_nodepools_nodes_get(cluster.id, pool.id).items),
    }
    print(json.dumps(seen))


if __name__ == "__main__":
    main()
