"""`python -m specs VENDORS EXCHANGES`, which exits 1 if anything departs from a spec."""

import argparse
import json
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from . import aws, azure, google, openapi, ovh
from .gaps import GAPS
from .model import Json, Spec
from .validate import Finding, findings

# Exchanges that differ only in these are validated once.
INCIDENTAL = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d{4}-\d\d-\d\dT[\d:.]+")


def load_specs(vendors: Path) -> dict[str, Spec]:
    """Each spec, with its paths as the simulator serves them under the vendor's name."""
    return {
        "aws": aws.load(vendors / "aws/eks-2017-11-01.json", "/eks"),
        "google": google.load(vendors / "google/container.v1.json", "/container"),
        "scaleway": openapi.load(sorted(vendors.glob("scaleway/*.openapi.yml")), ""),
        "azure": azure.load(vendors / "azure"),
        "ovh": ovh.load(sorted(vendors.glob("ovh/*.schema.json")), "/1.0"),
        "ionos": openapi.load([vendors / "ionos/cloudapi-v6-k8s.openapi.json"], "/cloudapi/v6"),
    }


def distinct_exchanges(folder: Path) -> Iterator[Json]:
    seen: set[int] = set()
    for file in sorted(folder.glob("*.jsonl")):
        with file.open(encoding="utf-8") as lines:
            for line in lines:
                key = hash(INCIDENTAL.sub("", line))
                if key not in seen:
                    seen.add(key)
                    yield json.loads(line)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vendors", type=Path, help="the folder with the vendors' specs")
    parser.add_argument("exchanges", type=Path, help="a folder that TRUEUP_SIM_RECORD named")
    arguments = parser.parse_args()
    specs = load_specs(arguments.vendors)

    checked: Counter[str] = Counter()
    found: dict[Finding, str] = {}
    for exchange in distinct_exchanges(arguments.exchanges):
        if spec := specs.get(exchange["vendor"]):
            checked[exchange["vendor"]] += 1
            found.update(findings(spec, exchange))

    unexcused = sorted(f for f in found if not any(gap.excuses(f) for gap in GAPS))
    for finding in unexcused:
        print(f"{finding.vendor}: {finding.operation}: {finding.fault} {found[finding]}".rstrip())
    for vendor in specs:
        print(f"{vendor}: {checked[vendor]} distinct exchanges checked")
    return 1 if unexcused else 0


if __name__ == "__main__":
    sys.exit(main())
