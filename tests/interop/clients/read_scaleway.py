"""The one cluster, its pool, the database and the network, through the `scaleway` SDK."""

import json

from scaleway import Client
from scaleway.k8s.v1 import K8SV1API
from scaleway.rdb.v1 import RdbV1API
from scaleway.vpc.v2 import VpcV2API


def main() -> None:
    client = Client.from_env()
    client.default_region = "fr-par"
    k8s, rdb = K8SV1API(client), RdbV1API(client)
    [cluster] = k8s.list_clusters_all()
    [pool] = k8s.list_pools_all(cluster_id=cluster.id)
    [database] = rdb.list_instances_all()
    network = VpcV2API(client).get_private_network(
        private_network_id=cluster.private_network_id or ""
    )
    rules = rdb.list_instance_acl_rules_all(instance_id=database.id)
    seen = {
        "cluster": [cluster.name, cluster.version, str(cluster.status)],
        "network": network.name,
        "pool": [pool.node_type, pool.size, pool.labels, [taint.key for taint in pool.taints]],
        "nodes": len(k8s.list_nodes_all(cluster_id=cluster.id, pool_id=pool.id)),
        "database": [database.engine, [rule.ip for rule in rules]],
    }
    print(json.dumps(seen))


if __name__ == "__main__":
    main()
