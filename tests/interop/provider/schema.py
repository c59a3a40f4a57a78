"""Attributes and blocks, and their form in the protocol."""

import json
from dataclasses import dataclass
from enum import IntEnum

from .wire import Message

STRINGS = ["list", "string"]
LABELS = ["map", "string"]


@dataclass(frozen=True)
class Attribute:
    type: object = "string"
    required: bool = False
    optional: bool = False
    computed: bool = False
    sensitive: bool = False
    write_only: bool = False
    replaces: bool = False
    # Any update makes it unknown. Other computed attributes are planned to keep their value.
    volatile: bool = False


class Nesting(IntEnum):
    SINGLE = 1
    LIST = 2
    SET = 3


@dataclass(frozen=True)
class Block:
    fields: "Fields"
    nesting: Nesting = Nesting.LIST


Fields = dict[str, Attribute | Block]


def required(kind: object = "string", *, replaces: bool = False) -> Attribute:
    return Attribute(kind, required=True, replaces=replaces)


def optional(kind: object = "string", *, replaces: bool = False) -> Attribute:
    return Attribute(kind, optional=True, replaces=replaces)


def chosen(kind: object = "string", *, replaces: bool = False) -> Attribute:
    """An attribute that the vendor chooses unless it is written."""
    return Attribute(kind, optional=True, computed=True, replaces=replaces)


def output(kind: object = "string", *, volatile: bool = False) -> Attribute:
    return Attribute(kind, computed=True, volatile=volatile)


SECRET = Attribute(optional=True, sensitive=True)
TIMEOUTS = Block({name: optional() for name in ("create", "update", "delete")}, Nesting.SINGLE)


def describe(fields: Fields) -> Message:
    """The protocol's `Schema`."""
    return Message((2, _block(fields)))


def _block(fields: Fields) -> Message:
    block = Message()
    for name, field in fields.items():
        if isinstance(field, Block):
            block.fields.append(
                (3, Message((1, name), (2, _block(field.fields)), (3, field.nesting)))
            )
            continue
        flags = (
            (4, field.required),
            (5, field.optional),
            (6, field.computed),
            (7, field.sensitive),
            (11, field.write_only),
        )
        block.fields.append((2, Message((1, name), (2, json.dumps(field.type)), *flags)))
    return block
