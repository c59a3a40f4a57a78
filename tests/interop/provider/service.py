"""The calls of plugin protocol 6. The numbers are those of the protocol's fields.

An object's private data and its identity both hold its id. The provider refuses an object that
arrives with another one's, so mixing up a pool and its successor does not go unnoticed.
"""

import json
from collections.abc import Callable

from . import values
from .api import Api, Json, ProviderError
from .resource import Resource, Vendor
from .schema import describe
from .wire import Message, dynamic, is_unknown

Method = Callable[[Message], Message]

STRING = '"string"'


class Service:
    def __init__(self, vendor: Vendor) -> None:
        self.vendor = vendor
        self.configured: Api | None = None

    def methods(self) -> dict[str, Method]:
        return {
            "GetProviderSchema": self.schema,
            "GetResourceIdentitySchemas": self.identity_schemas,
            "GetFunctions": lambda _: Message(*((1, entry) for entry in self.functions())),
            "CallFunction": self.call_function,
            "ValidateProviderConfig": lambda _: Message(),
            "ValidateResourceConfig": lambda _: Message(),
            "UpgradeResourceState": self.upgrade_state,
            "UpgradeResourceIdentity": self.upgrade_identity,
            "ConfigureProvider": _reporting(1, self.configure),
            "ReadResource": _reporting(2, self.read),
            "PlanResourceChange": _reporting(4, self.plan),
            "ApplyResourceChange": self.apply,
            "ImportResourceState": _reporting(2, self.import_state),
            "StopProvider": self.stop,
        }

    @property
    def api(self) -> Api:
        if self.configured is None:
            raise ProviderError("the provider has not been configured")
        return self.configured

    def resource(self, request: Message) -> Resource:
        return self.vendor.resources[request.text(1)]

    def schema(self, _: Message) -> Message:
        resources = self.vendor.resources.items()
        return Message(
            (1, describe(self.vendor.arguments)),
            *((2, Message((1, name), (2, describe(it.fields)))) for name, it in resources),
            *((7, entry) for entry in self.functions()),
        )

    def identity_schemas(self, _: Message) -> Message:
        schema = Message((2, Message((1, "id"), (2, STRING), (3, True))))
        return Message(*((1, Message((1, name), (2, schema))) for name in self.vendor.resources))

    def functions(self) -> list[Message]:
        signature = Message((1, Message((1, "text"), (2, STRING))), (3, Message((1, STRING))))
        return [Message((1, name), (2, signature)) for name in self.vendor.functions]

    def call_function(self, request: Message) -> Message:
        return Message((1, dynamic(self.vendor.functions[request.text(1)](request.value(2)))))

    def upgrade_state(self, request: Message) -> Message:
        stored = json.loads(request.child(3).raw(1))
        return Message((1, dynamic(values.blank(self.resource(request).fields) | stored)))

    def upgrade_identity(self, request: Message) -> Message:
        return Message((1, _identity(json.loads(request.child(3).raw(1)))))

    def configure(self, request: Message) -> Message:
        known = {name: it for name, it in request.value(2).items() if not is_unknown(it)}
        self.configured = self.vendor.connect(values.blank(self.vendor.arguments) | known)
        return Message()

    def stop(self, _: Message) -> Message:
        if self.configured is not None:
            self.configured.stopped.set()
        return Message()

    def read(self, request: Message) -> Message:
        resource, state, private = self.resource(request), request.value(2), request.raw(3)
        _check_owner(state, private, request.child(6))
        live = resource.read(self.api, state)
        if live is None:
            return Message((1, dynamic(None)))
        state = values.refreshed(resource.fields, state, live)
        return Message((1, dynamic(state)), (3, private), (5, _identity(state)))

    def plan(self, request: Message) -> Message:
        fields = self.resource(request).fields
        prior, proposed, config = (request.value(number) for number in (2, 3, 4))
        if proposed is None:
            raise ProviderError("asked to plan a delete, without having advertised plan_destroy")
        planned = values.plan(fields, prior, proposed, config)
        reply = Message((1, dynamic(planned)), (3, request.raw(5)))
        if prior is not None:
            _check_owner(prior, request.raw(5), request.child(8))
            for name in values.replacing(fields, prior, planned):
                reply.fields.append((2, Message((1, Message((1, name))))))
            reply.fields.append((7, _identity(prior)))
        return reply

    def apply(self, request: Message) -> Message:
        resource = self.resource(request)
        prior, planned, config = (request.value(number) for number in (2, 3, 4))
        # What to record if an error ends the work here.
        state, problems = prior, []
        try:
            if planned is None:
                resource.delete(self.api, prior)
                return Message((1, dynamic(None)))
            wanted = values.to_send(resource.fields, planned, config)
            if prior is None:
                wanted |= {k: v for k, v in self.api.defaults.items() if wanted.get(k, "") is None}
                wanted["id"] = resource.create(self.api, wanted)
                state = values.applied(resource.fields, planned, wanted)
            else:
                _check_owner(prior, request.raw(5), request.child(7))
                if values.replacing(resource.fields, prior, planned):
                    raise ProviderError("asked to update what only a replacement can change")
                wanted["id"] = prior["id"]
                resource.update(self.api, prior, wanted)
            resource.settle(self.api, wanted)
            live = resource.read(self.api, wanted) or {}
            state = values.applied(resource.fields, planned, wanted | live)
        except ProviderError as error:
            problems.append((3, _diagnostic(error)))
        if state is None:
            return Message((1, dynamic(None)), *problems)
        return Message((1, dynamic(state)), (2, _private(state)), (5, _identity(state)), *problems)

    def import_state(self, request: Message) -> Message:
        resource = self.resource(request)
        parts = request.text(2).split("/", len(resource.import_parts) - 1)
        if len(parts) != len(resource.import_parts) or not all(parts):
            raise ProviderError(f"the id must be {'/'.join(resource.import_parts)}")
        state = values.blank(resource.fields) | dict(zip(resource.import_parts, parts, strict=True))
        imported = (2, dynamic(state)), (3, _private(state)), (4, _identity(state))
        return Message((1, Message((1, request.text(1)), *imported)))


def _private(state: Json) -> bytes:
    return json.dumps({"owner": state["id"]}).encode()


def _identity(state: Json) -> Message:
    return Message((1, dynamic({"id": state["id"]})))


def _check_owner(state: Json, private: bytes, identity: Message) -> None:
    if private and json.loads(private).get("owner") != state["id"]:
        raise ProviderError(f"{state['id']} came with the private data {private!r}")
    if identity.value(1) not in (None, {"id": None}, {"id": state["id"]}):
        raise ProviderError(f"{state['id']} came with the identity {identity.value(1)}")


def _diagnostic(error: ProviderError) -> Message:
    return Message((1, 1), (2, "The test provider failed"), (3, str(error)))


def _reporting(diagnostics: int, method: Method) -> Method:
    """Puts an error in the reply's field with that number."""

    def answer(request: Message) -> Message:
        try:
            return method(request)
        except ProviderError as error:
            return Message((diagnostics, _diagnostic(error)))

    return answer
