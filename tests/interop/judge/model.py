"""What the judge has to be told about a vendor."""

from collections.abc import Callable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any, Literal

Json = Any

# weaker:      OpenTofu plans a change, and verify passes.
# stricter:    OpenTofu plans none once the line is gone, and verify reports a mismatch.
# false alarm: the same, for an object that nobody has touched.
# not made:    OpenTofu could not make an object that has the attribute.
# not judged:  OpenTofu refuses the object without the attribute, so a round has to go without it.
Fault = Literal["weaker", "stricter", "false alarm", "not made", "not judged"]


@dataclass(frozen=True)
class Excuse:
    """Attributes are patterns for `TYPE.PATH`, in which `*` stands for anything."""

    faults: list[Fault]
    attributes: list[str]
    reason: str

    def covers(self, fault: Fault, attribute: str) -> bool:
        return fault in self.faults and any(fnmatchcase(attribute, it) for it in self.attributes)


@dataclass(frozen=True)
class Vendor:
    name: str
    source: str
    # The variable that holds a folder with `bin/tofu`, and with the provider under `plugins`.
    tool: str
    provider_block: Json
    # The attribute that has to differ between objects.
    name_attribute: str = "name"
    # For a type that is named in another way, those attributes, with `{}` for the label. With none,
    # each of its objects gets a parent of its own.
    names: dict[str, dict[str, str]] = field(default_factory=dict)
    # Its value, given the resource's label.
    name_of: Callable[[str], str] = str
    # A pattern for the attributes that would only repeat another's trial.
    untried: str = "^$"
    # What the provider needs in each type's sample besides, by path.
    samples: dict[str, dict[str, Json]] = field(default_factory=dict)
    # Values where the schema's samples will not do, by the end of the attribute's path.
    values: dict[str, Json] = field(default_factory=dict)
    # What else an object needs for an attribute, or for those in a block, by the end of its path.
    # Paths start where that ending does, and `None` leaves an attribute out.
    contexts: dict[str, dict[str, Json]] = field(default_factory=dict)
    # The provider crashes when it has to send one of these blocks, or one inside them, empty.
    no_empty_blocks_in: list[str] = field(default_factory=list)
    excuses: list[Excuse] = field(default_factory=list)
