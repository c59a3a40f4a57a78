"""What a vendor's module has to say about itself and about each of its types."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import ClassVar

from .api import Api, Json, ProviderError
from .schema import Fields


class Resource(ABC):
    """One type of the provider. Unknown values arrive here as None."""

    fields: ClassVar[Fields]
    # The attributes that an import's id gives, with slashes between them.
    import_parts: ClassVar[tuple[str, ...]] = ("id",)

    @abstractmethod
    def create(self, api: Api, planned: Json) -> str:
        """Asks for the object, and returns its id."""

    @abstractmethod
    def read(self, api: Api, state: Json) -> Json | None:
        """The attributes that the vendor knows, or None if the object is gone."""

    @abstractmethod
    def update(self, api: Api, prior: Json, planned: Json) -> None: ...

    @abstractmethod
    def settle(self, api: Api, state: Json) -> None:
        """Waits for the end of a create or an update."""

    @abstractmethod
    def delete(self, api: Api, state: Json) -> None: ...


class Remote(Resource):
    """An object with a URL of its own."""

    @abstractmethod
    def path(self, state: Json) -> str: ...

    @abstractmethod
    def parse(self, api: Api, state: Json, reply: Json) -> Json: ...

    @abstractmethod
    def is_at_rest(self, reply: Json) -> bool: ...

    def update(self, api: Api, prior: Json, planned: Json) -> None:
        raise ProviderError("this provider cannot update that type")

    def read(self, api: Api, state: Json) -> Json | None:
        reply = api.get(self.path(state))
        return None if reply is None else self.parse(api, state, reply)

    def settle(self, api: Api, state: Json) -> None:
        def is_done() -> bool:
            reply = api.get(self.path(state))
            return reply is not None and self.is_at_rest(reply)

        api.wait(is_done)

    def delete(self, api: Api, state: Json) -> None:
        api.write("DELETE", self.path(state))
        api.wait(lambda: api.get(self.path(state)) is None)


@dataclass(frozen=True)
class Vendor:
    arguments: Fields
    connect: Callable[[Json], Api]
    resources: dict[str, Resource]
    # Each takes one string and gives one.
    functions: dict[str, Callable[[str], str]] = field(default_factory=dict)
