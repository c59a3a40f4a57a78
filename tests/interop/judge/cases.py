"""One pair of resource blocks for each attribute in an adapter's manifest."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass

from .model import Json, Vendor

# The blocks around a field, outermost first, and then the field.
Chain = list[Json]


@dataclass(frozen=True)
class Case:
    type_name: str
    path: str
    with_line: Json
    without_line: Json
    # What to make the object from that never had the line.
    twin: Json

    @property
    def attribute(self) -> str:
        return f"{self.type_name}.{self.path}"


def cases(vendor: Vendor, manifest: Json) -> Iterator[Case]:
    for type_name in manifest["resources"]:
        schema = with_childrens_samples(manifest, type_name)
        for chain in chains(schema["fields"]["fields"], []):
            if is_compared(chain) and path_of(chain) not in schema["identity"]:
                yield case(vendor, type_name, schema, chain)


def with_childrens_samples(manifest: Json, type_name: str) -> Json:
    """An inline child's fields have their samples only in the child's own schema."""
    schema = deepcopy(manifest["resources"][type_name])
    for embedded in schema.get("embedded", []):
        child = manifest["resources"][embedded["child_type"]]
        own = {it["name"]: it for it in child["fields"]["fields"]}
        [holder] = [it for it in schema["fields"]["fields"] if it["name"] == embedded["field"]]
        kind = holder["kind"]["list"]["of"] if "list" in holder["kind"] else holder["kind"]
        kind["object"]["fields"] = [own.get(it["name"], it) for it in members(holder)]
    return schema


def chains(fields: list[Json], outer: Chain) -> Iterator[Chain]:
    for field in fields:
        if field.get("presence") != "output":
            yield [*outer, field]
            yield from chains(members(field), [*outer, field])


def is_compared(chain: Chain) -> bool:
    """A required attribute has no line to delete, and is judged with its block."""
    never_read = any(field.get("effect") in ("local", "create_only") for field in chain)
    return chain[-1].get("presence") != "required" and not never_read


def path_of(chain: Chain) -> str:
    return ".".join(field["name"] for field in chain)


def members(field: Json) -> list[Json]:
    kind = field.get("kind", "string")
    if "list" in kind:
        kind = kind["list"]["of"]
    return list(kind["object"]["fields"]) if "object" in kind else []


def case(vendor: Vendor, type_name: str, schema: Json, chain: Chain) -> Case:
    block = deepcopy(schema["sample"])
    fields = schema["fields"]["fields"]
    for depth in range(1, len(chain)):
        is_list = "list" in chain[depth - 1]["kind"]
        put(block, path_of(chain[:depth]), [{}] if is_list else {})
    put(block, path_of(chain), value_of(vendor, chain))
    context: dict[str, Json] = {}
    for path, value in context_of(vendor, fields, chain):
        context.setdefault(path, value)
    unwanted = tuple(path for path, value in context.items() if value is None)
    for path, value in vendor.samples.get(type_name, {}).items():
        if not path.startswith(unwanted):
            context.setdefault(path, value)
    for path, value in context.items():
        if value is None or at(block, path) is None:
            put(block, path, deepcopy(value))
    complete(vendor, fields, block, [])
    without = deepcopy(block)
    put(without, path_of(chain), None)
    twin = deepcopy(without)
    for depth in range(len(chain) - 1, 0, -1):
        is_fragile = any(it["name"] in vendor.no_empty_blocks_in for it in chain[:depth])
        if is_fragile and at(twin, path_of(chain[:depth])) in ({}, [{}]):
            put(twin, path_of(chain[:depth]), None)
    return Case(type_name, path_of(chain), block, without, twin)


def by_ending(table: dict[str, Json], path: str) -> Iterator[tuple[str, Json]]:
    """The entries that fit, the longest first, each with the part of `path` before it."""
    for ending in sorted(table, key=len, reverse=True):
        if f".{path}".endswith(f".{ending}"):
            yield path.removesuffix(ending), table[ending]


def context_of(vendor: Vendor, fields: list[Json], chain: Chain) -> Iterator[tuple[str, Json]]:
    # A block's value is that of one of its members, whose context it needs too.
    while (member := telling_member(chain[-1])) is not None:
        chain = [*chain, member]
    for depth in range(len(chain), 0, -1):
        for start, context in by_ending(vendor.contexts, path_of(chain[:depth])):
            yield from ((start + path, value) for path, value in context.items())
        # In an embedded child, the schema's paths start at the child's block.
        is_single = chain[0].get("presence") == "required"
        is_child = (is_single or "list" in chain[0].get("kind", "")) and len(chain) > 1
        for path, value in chain[depth - 1].get("sample_context", {}).items():
            is_childs = is_child and path.split(".")[0] in (it["name"] for it in members(chain[0]))
            if is_childs or path.split(".")[0] in (it["name"] for it in fields):
                yield (f"{chain[0]['name']}.{path}" if is_childs else path), value


def telling_member(field: Json) -> Json:
    """The member that makes a block say something."""
    settable = [it for it in members(field) if it.get("presence") != "output"]
    required = [it for it in settable if it.get("presence") == "required"]
    return next(iter(required + settable), None)


def value_of(vendor: Vendor, chain: Chain) -> Json:
    """One that is not what the attribute has when it is omitted."""
    for _, value in by_ending(vendor.values, path_of(chain)):
        return deepcopy(value)
    field = chain[-1]
    kind = field.get("kind", "string")
    usual = [field.get("default"), field.get("absent"), *field.get("unset", [])]
    listed = [[it] if "list" in kind else it for it in field.get("allowed", [])]
    for value in field.get("samples", []) + listed:
        if value and value not in usual:
            return deepcopy(value)
    if (member := telling_member(field)) is not None:
        block = {member["name"]: value_of(vendor, [*chain, member])}
        return [block] if "list" in kind else block
    if kind == "bool":
        return not any(it is True for it in usual)
    if isinstance(kind, dict):
        return ["sample"] if "list" in kind else {"sample": "sample"}
    return "sample" if kind == "string" else 2


def complete(vendor: Vendor, fields: list[Json], block: Json, outer: Chain) -> None:
    """Gives each block that is written its required attributes."""
    for field in fields:
        if field.get("presence") == "required" and field["name"] not in block:
            block[field["name"]] = value_of(vendor, [*outer, field])
        if members(field) and (inner := block.get(field["name"])) is not None:
            for entry in inner if isinstance(inner, list) else [inner]:
                complete(vendor, members(field), entry, [*outer, field])


def at(block: Json, path: str) -> Json:
    """A path leads through the first entry of a list."""
    for name in path.split("."):
        block = (block[0] if isinstance(block, list) else block or {}).get(name)
    return block


def put(block: Json, path: str, value: Json) -> None:
    *outer, last = path.split(".")
    for name in outer:
        block = block.get(name, {}) if value is None else block.setdefault(name, {})
        block = block[0] if isinstance(block, list) else block
    if value is None:
        block.pop(last, None)
    else:
        block[last] = value
