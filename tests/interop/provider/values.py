"""A resource's planned, applied and refreshed values, by the rules of Terraform's framework."""

from typing import Any

from .api import Json
from .schema import Attribute, Block, Fields, Nesting
from .wire import UNKNOWN, is_unknown


def blank(fields: Fields) -> Json:
    return {
        name: [] if isinstance(field, Block) and field.nesting != Nesting.SINGLE else None
        for name, field in fields.items()
    }


def plan(fields: Fields, prior: Json | None, proposed: Json, config: Json) -> Json:
    planned = proposed | {name: None for name, it in _attributes(fields) if it.write_only}
    if prior is not None and _same(fields, planned, prior):
        return prior
    for name, attribute in _attributes(fields):
        if attribute.computed and config[name] is None and (prior is None or attribute.volatile):
            planned[name] = UNKNOWN
    return planned


def replacing(fields: Fields, prior: Json, planned: Json) -> list[str]:
    return [
        name for name, it in _attributes(fields) if it.replaces and planned[name] != prior[name]
    ]


def to_send(fields: Fields, planned: Json, config: Json) -> Json:
    """The planned value without its unknowns, and with what is only in the configuration."""
    known = {name: None if is_unknown(value) else value for name, value in planned.items()}
    return known | {name: config[name] for name, it in _attributes(fields) if it.write_only}


def applied(fields: Fields, planned: Json, live: Json) -> Json:
    """Takes only outputs from the cloud. For the rest it claims that the plan came true."""
    state = dict(planned)
    for name, attribute in _attributes(fields):
        if is_unknown(planned[name]) or (attribute.computed and not attribute.optional):
            state[name] = live.get(name)
    return state


def refreshed(fields: Fields, state: Json, live: Json) -> Json:
    """The live value, in which an optional attribute that was null stays null while it is empty."""
    result = blank(fields) | state
    for name, value in live.items():
        field, known = fields[name], result[name]
        if isinstance(field, Block):
            earlier = known if field.nesting == Nesting.LIST else []
            value = [
                refreshed(field.fields, earlier[index] if index < len(earlier) else {}, block)
                for index, block in enumerate(value)
            ]
        elif not value and known is None and field.optional and not field.computed:
            value = None
        result[name] = value
    return result


def _same(fields: Fields, one: Json, other: Json) -> bool:
    def comparable(name: str, value: Any) -> Any:
        field = fields[name]
        if isinstance(field, Block) and field.nesting == Nesting.SET and not is_unknown(value):
            return sorted(repr(sorted(block.items())) for block in value)
        return value

    return all(comparable(name, one[name]) == comparable(name, other[name]) for name in fields)


def _attributes(fields: Fields) -> list[tuple[str, Attribute]]:
    return [(name, field) for name, field in fields.items() if isinstance(field, Attribute)]
