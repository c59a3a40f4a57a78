"""Makes every case's objects with OpenTofu, and then asks both tools about them three times."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field

from .cases import Case
from .folder import Folder
from .model import Fault, Json, Vendor

# Children of one parent wait for each other, and reading the parent reads them all.
CHILDREN_PER_PARENT = 8


@dataclass(frozen=True)
class Finding:
    fault: Fault
    attribute: str
    detail: str


def overlaps(mismatch: str, path: str) -> bool:
    """An inline child reports its paths without the block that it is written in."""
    reported, whole = mismatch.partition(" ")[0].split("."), path.split(".")
    return any(
        names and all(one == other for one, other in zip(reported, names, strict=False))
        for names in (whole, whole[1:])
    )


@dataclass
class Trial:
    vendor: Vendor
    manifest: Json
    folder: Folder
    # The object that has each case's line.
    subjects: dict[str, Case] = field(default_factory=dict)
    # For each of those, an object that never had it. Cases share these where they can.
    twins: dict[str, str] = field(default_factory=dict)
    # What the provider would change even in an untouched object.
    unsettled: dict[str, set[str]] = field(default_factory=dict)
    # The same, by what `verify` reports.
    mismatched: dict[str, list[str]] = field(default_factory=dict)
    tallies: list[str] = field(default_factory=list)

    def play(self, cases: list[Case]) -> Iterator[Finding]:
        yield from self.make(cases)
        yield from self.judge_untouched(cases)
        twin_states = {it["name"]: it["instances"][0] for it in self.folder.state()["resources"]}
        self.folder.remove(set(self.twins.values()))
        for label, case in self.subjects.items():
            self.declare(case.type_name, label, case.without_line)
        invalid = self.folder.invalid()
        yield from self.not_judged("line deleted", invalid)
        self.forget(invalid)
        yield from self.judge_omitted("line deleted")
        self.forget({label: "" for label in self.subjects if label not in self.twins})
        self.rewind_state(twin_states)
        yield from self.judge_omitted("changed in the cloud")

    def declare(self, type_name: str, label: str, block: Json) -> None:
        """Writes the resource, and a sample of each type that it refers to."""
        names = self.vendor.names.get(type_name, {self.vendor.name_attribute: "{}"})
        text = json.dumps(
            block | {name: it.format(self.vendor.name_of(label)) for name, it in names.items()}
        )
        group = str(int(label.rpartition("-")[2]) // CHILDREN_PER_PARENT) if names else label
        for number, (name, schema) in enumerate(self.manifest["resources"].items()):
            if f"${{{name}." in text:
                parent = f"parent{number}-{group}"
                self.declare(name, parent, schema["sample"])
                text = text.replace(f"${{{name}.", f"${{{name}.{parent}.")
        self.folder.write(type_name, label, json.loads(text))

    def not_judged(self, occasion: str, refused: dict[str, str]) -> Iterator[Finding]:
        for label, case in self.subjects.items():
            if label in refused:
                yield Finding("not judged", case.attribute, f"{occasion}: {refused[label]}")

    def forget(self, labels: dict[str, str], already_removed: bool = False) -> None:
        if not already_removed:
            self.folder.remove(set(labels))
        self.subjects = {key: it for key, it in self.subjects.items() if key not in labels}
        self.twins = {key: it for key, it in self.twins.items() if it not in labels}

    def make(self, cases: list[Case]) -> Iterator[Finding]:
        shared: dict[str, str] = {}
        for number, case in enumerate(cases):
            label, key = f"with-{number}", json.dumps([case.type_name, case.twin])
            twin = shared.setdefault(key, f"without-{number}")
            self.subjects[label], self.twins[label] = case, twin
            self.declare(case.type_name, label, case.with_line)
            self.declare(case.type_name, twin, case.twin)
        failed = self.folder.invalid()
        self.folder.remove(set(failed))
        failed |= self.folder.apply()
        for label, why in failed.items():
            if label in self.subjects:
                yield Finding("not made", self.subjects[label].attribute, why)
            elif label not in self.twins.values():
                raise RuntimeError(f"OpenTofu could not make {label}: {why}")
        twinless = {label: failed[twin] for label, twin in self.twins.items() if twin in failed}
        self.forget(failed, already_removed=True)
        yield from self.not_judged("never had it", twinless)

    def judge_untouched(self, cases: list[Case]) -> Iterator[Finding]:
        refused = self.folder.plan()
        if refused.keys() - self.twins.values():
            raise RuntimeError(f"OpenTofu cannot plan what it made: {refused}")
        twinless = {label: refused[twin] for label, twin in self.twins.items() if twin in refused}
        self.forget(refused, already_removed=True)
        yield from self.not_judged("never had it", twinless)
        self.unsettled = self.folder.planned_changes()
        self.mismatched = self.folder.mismatches()
        settled = [label for label, paths in self.unsettled.items() if not paths]
        for label in settled:
            if reported := self.mismatched[label]:
                role, _, number = label.partition("-")
                attribute = label if role.startswith("parent") else cases[int(number)].attribute
                yield Finding("false alarm", attribute, f"{role} it: {reported}")
        self.tallies.append(f"untouched: no change in {len(settled)} of {len(self.unsettled)}")

    def rewind_state(self, twin_states: dict[str, Json]) -> None:
        """Gives each subject its twin's state, as if it had been made without the line and someone
        had set the attribute behind Terraform's back."""
        state = self.folder.state()
        for resource in state["resources"]:
            if resource["name"] in self.subjects:
                instance = resource["instances"][0]
                identity = self.manifest["resources"][resource["type"]]["identity"]
                own = {name: instance["attributes"].get(name) for name in ["id", *identity]}
                twin = twin_states[self.twins[resource["name"]]]
                instance["attributes"] = twin["attributes"] | own
        self.folder.set_state(state)

    def judge_omitted(self, occasion: str) -> Iterator[Finding]:
        # A line that the provider insists on cannot be omitted.
        refused = self.folder.plan()
        yield from self.not_judged(occasion, refused)
        self.forget(refused, already_removed=True)
        changes, mismatches = self.folder.planned_changes(), self.folder.mismatches()
        changed = 0
        for label, case in self.subjects.items():
            planned = changes[label] - self.unsettled[label]
            reported = [it for it in mismatches[label] if it not in self.mismatched[label]]
            changed += bool(planned)
            # A mismatch of some other attribute would let this one go unnoticed.
            paths = {case.path, *planned}
            if planned and not any(overlaps(it, path) for it in reported for path in paths):
                yield Finding(
                    "weaker", case.attribute, f"{occasion}: {sorted(planned)[:4]}, {reported}"
                )
            elif reported and not changes[label]:
                yield Finding("stricter", case.attribute, f"{occasion}: {reported}")
        self.tallies.append(f"{occasion}: a change in {changed} of {len(self.subjects)}")
