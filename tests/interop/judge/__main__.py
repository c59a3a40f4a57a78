"""`python -m judge TRUEUP`, which exits 1 if `verify` and a provider disagree without an excuse."""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from azure_front import serving

from .cases import cases, put
from .folder import Folder
from .model import Vendor
from .trial import Trial
from .vendors import VENDORS


@contextmanager
def simulated_folder(trueup: Path, vendor: Vendor) -> Iterator[Folder]:
    with TemporaryDirectory() as root:
        files = Path(root, "files")
        files.mkdir()
        environment = {
            "HOME": root,
            "PATH": "/usr/bin:/bin",
            "CHECKPOINT_DISABLE": "1",
            "NO_GCE_CHECK": "true",
            # OpenTofu and its providers otherwise spend much of their time collecting garbage.
            "GOGC": "400",
            "TRUEUP_QUOTA_FACTOR": "100",
        }
        serve = [str(trueup), "sim", "serve"]
        with subprocess.Popen(serve, cwd=root, env=environment, stdout=subprocess.PIPE) as sim:
            try:
                for line in sim.stdout or []:
                    name, _, value = shlex.split(line.decode())[-1].partition("=")
                    environment[name] = value
                    if name == "TRUEUP_SIM_URL":
                        break
                # Google's provider calls one address whatever its endpoints say. The simulator
                # refuses to pass that on.
                environment["HTTPS_PROXY"] = environment["TRUEUP_SIM_URL"]
                with serving(environment["TRUEUP_SIM_URL"], Path(root)) as address:
                    environment["ARM_METADATA_HOSTNAME"] = address
                    environment["ARM_PROVIDER_ENHANCED_VALIDATION"] = "false"
                    environment["SSL_CERT_FILE"] = f"{root}/authority.pem"
                    yield Folder(files, Path(os.environ[vendor.tool]), trueup, environment)
            finally:
                sim.kill()


def agrees(trueup: Path, vendor: Vendor, only: str) -> bool:
    with simulated_folder(trueup, vendor) as folder:
        schema = folder.run(trueup, "schema", vendor.name, "--format", "json")
        [manifest] = json.loads(schema.stdout)
        for type_name, lines in vendor.samples.items():
            for path, value in lines.items():
                put(manifest["resources"][type_name]["sample"], path, value)
        chosen = [it for it in cases(vendor, manifest) if re.search(only, it.attribute)]
        chosen = [it for it in chosen if not re.search(vendor.untried, it.attribute)]
        folder.init(vendor)
        trial = Trial(vendor, manifest, folder)
        findings = list(trial.play(chosen))

    unexcused = [
        it for it in findings if not any(e.covers(it.fault, it.attribute) for e in vendor.excuses)
    ]
    problems = [f"{it.fault}: {it.attribute}: {it.detail}" for it in unexcused]
    problems += [
        f"an excuse is not needed: {excuse.reason}"
        for excuse in vendor.excuses
        if not only and not any(excuse.covers(it.fault, it.attribute) for it in findings)
    ]
    for line in sorted(problems) + trial.tallies:
        print(f"{vendor.name}: {line}")
    excused = {it.attribute for it in findings if it not in unexcused}
    print(f"{vendor.name}: {len(chosen)} attributes, {len(excused)} of them excused")
    return not problems


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trueup", type=Path, help="the binary, by its full path")
    parser.add_argument("only", nargs="?", default="", help="a pattern for the attributes to try")
    parser.add_argument("--vendor", choices=[it.name for it in VENDORS], help="try only this one")
    arguments = parser.parse_args()
    vendors = [it for it in VENDORS if arguments.vendor in (None, it.name)]
    verdicts = [agrees(arguments.trueup, vendor, arguments.only) for vendor in vendors]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
