"""A folder with one file for each resource, in which both OpenTofu and trueup run."""

import json
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .model import Json, Vendor

STATE = "terraform.tfstate"
# The provider spends its time waiting for operations.
PARALLELISM = "-parallelism=40"


@dataclass(frozen=True)
class Folder:
    """Resources go by their labels, which are unique across types."""

    path: Path
    tools: Path
    trueup: Path
    environment: dict[str, str]

    def init(self, vendor: Vendor) -> None:
        versions = {
            "terraform": {"required_providers": {vendor.name: {"source": vendor.source}}},
            "provider": {vendor.name: vendor.provider_block},
        }
        (self.path / "versions.tf.json").write_text(json.dumps(versions))
        self.tofu("init", f"-plugin-dir={self.tools / 'plugins'}").check_returncode()

    def write(self, type_name: str, label: str, block: Json) -> None:
        text = json.dumps({"resource": {type_name: {label: block}}})
        (self.path / f"{label}.tf.json").write_text(text)

    def remove(self, labels: set[str]) -> None:
        """Takes them out of the files and the state, and leaves them in the cloud."""
        for label in labels:
            (self.path / f"{label}.tf.json").unlink()
        if (self.path / STATE).exists():
            state = self.state()
            state["resources"] = [it for it in state["resources"] if it["name"] not in labels]
            self.set_state(state)

    def state(self) -> Json:
        return json.loads((self.path / STATE).read_text())

    def set_state(self, state: Json) -> None:
        (self.path / STATE).write_text(json.dumps(state))

    def invalid(self) -> dict[str, str]:
        return errors(json.loads(self.tofu("validate", "-json").stdout)["diagnostics"])

    def plan(self) -> dict[str, str]:
        """Saves a plan, and returns what the provider refuses. That is removed."""
        refused: dict[str, str] = {}
        while found := self.streamed("plan", "-out=plan"):
            refused |= found
            self.remove(set(found))
        return refused

    def apply(self) -> dict[str, str]:
        """Returns what could not be made. That is removed."""
        refused = self.plan()
        failed = self.streamed("apply", "plan")
        self.remove(set(failed))
        return refused | failed

    def planned_changes(self) -> dict[str, set[str]]:
        """The paths that the saved plan changes in each resource."""
        plan = json.loads(self.tofu("show", "-json", "plan").stdout)
        changes = ((it["name"], it["change"]) for it in plan["resource_changes"])
        return {
            label: set()
            if change["actions"] == ["no-op"]
            else set(differences(change["before"], change["after"], "")) or {"?"}
            for label, change in changes
        }

    def mismatches(self) -> dict[str, list[str]]:
        """What `verify` reports of each resource, its embedded children included."""
        done = self.run(self.trueup, "verify", "--tfstate", STATE, "--json")
        if done.returncode not in (0, 2):
            raise RuntimeError(f"verify failed:\n{done.stdout}{done.stderr}")
        found: dict[str, list[str]] = {}
        for one in json.loads(done.stdout)["folders"][0]["objects"]:
            told = found.setdefault(re.split(r"[^\w-]", one["address"])[1], [])
            told += [f"{it['path']} = {json.dumps(it['got'])}" for it in one["mismatches"]]
            told += [one["problem"]] if one["problem"] else []
        if (done.returncode == 2) != any(found.values()):
            raise RuntimeError(f"verify exited {done.returncode}, against its report")
        return found

    def streamed(self, command: str, argument: str) -> dict[str, str]:
        done = self.tofu(command, "-json", PARALLELISM, argument)
        if "Plugin did not respond" in done.stdout:
            raise RuntimeError("the provider crashed; its trace is in TF_LOG_PROVIDER=debug")
        events = map(json.loads, done.stdout.splitlines())
        found = errors([it["diagnostic"] for it in events if "diagnostic" in it])
        if not found:
            done.check_returncode()
        return found

    def tofu(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        return self.run(self.tools / "bin/tofu", *arguments)

    def run(self, program: Path, *arguments: str) -> subprocess.CompletedProcess[str]:
        command = [str(program), *arguments]
        return subprocess.run(
            command, cwd=self.path, env=self.environment, capture_output=True, text=True
        )


def errors(diagnostics: list[Json]) -> dict[str, str]:
    found = {}
    for one in diagnostics:
        if one["severity"] == "error":
            message = " ".join(f"{one['summary']} {one['detail']}".split())
            file = one.get("range", {}).get("filename", "versions.tf.json")
            if file == "versions.tf.json":
                raise RuntimeError(f"OpenTofu failed: {message}")
            found[file.removesuffix(".tf.json")] = message
    return found


def differences(before: Json, after: Json, path: str) -> Iterator[str]:
    if isinstance(before, dict) and isinstance(after, dict):
        for name in before.keys() | after.keys():
            yield from differences(before.get(name), after.get(name), f"{path}.{name}".lstrip("."))
    elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        for pair in zip(before, after, strict=True):
            yield from differences(pair[0], pair[1], path)
    elif before != after and (before or after or isinstance(before, list)):
        yield path
