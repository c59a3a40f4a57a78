"""Protocol Buffers by field number, which is all that the plugin protocol's messages need."""

from typing import Any

import msgpack

VARINT, SIZED = 0, 2

UNKNOWN = msgpack.ExtType(0, b"\0")


def is_unknown(value: object) -> bool:
    return isinstance(value, msgpack.ExtType)


class Message:
    def __init__(self, *fields: tuple[int, "int | str | bytes | Message"]) -> None:
        self.fields = list(fields)

    @staticmethod
    def decode(data: bytes) -> "Message":
        message, at = Message(), 0
        while at < len(data):
            tag, at = _read_varint(data, at)
            if tag & 7 not in (VARINT, SIZED):
                raise ValueError(f"field {tag >> 3} has the unexpected wire type {tag & 7}")
            number, at = _read_varint(data, at)
            if tag & 7 == VARINT:
                message.fields.append((tag >> 3, number))
            else:
                message.fields.append((tag >> 3, data[at : at + number]))
                at += number
        return message

    def encode(self) -> bytes:
        parts = []
        for number, value in self.fields:
            if isinstance(value, int):
                parts += [_varint(number << 3 | VARINT), _varint(value)]
            else:
                data = value if isinstance(value, bytes) else value.encode()
                parts += [_varint(number << 3 | SIZED), _varint(len(data)), data]
        return b"".join(parts)

    def raw(self, number: int) -> bytes:
        found = [value for field, value in self.fields if field == number]
        return found[-1] if found and isinstance(found[-1], bytes) else b""

    def text(self, number: int) -> str:
        return self.raw(number).decode()

    def child(self, number: int) -> "Message":
        return Message.decode(self.raw(number))

    def value(self, number: int) -> Any:
        """The Terraform value in a `DynamicValue` field, or None if there is no such field."""
        packed = self.child(number).raw(1)
        return msgpack.unpackb(packed) if packed else None


def dynamic(value: object) -> Message:
    return Message((1, msgpack.packb(value)))


def _read_varint(data: bytes, at: int) -> tuple[int, int]:
    number = shift = 0
    while True:
        byte, at = data[at], at + 1
        number |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            return number, at


def _varint(number: int) -> bytes:
    data = bytearray()
    while number > 0x7F:
        data.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*data, number])
