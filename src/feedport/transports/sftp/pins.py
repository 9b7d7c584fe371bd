"""Reads the `host_key` setting."""

import base64
import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

_FINGERPRINT = re.compile(r"(?<!\S)(SHA256:[A-Za-z0-9+/]{43})=?(?!\S)")


@dataclass(frozen=True)
class Pin:
    fingerprint: str
    key_type: str | None = None


def read_pins(setting: str | Sequence[str] | None) -> list[Pin]:
    """Take a key from each line. Comments are skipped, so the output of `ssh-keyscan` can be pasted whole."""
    text = setting if isinstance(setting, str) else "\n".join(setting or ())
    lines = [line.strip() for line in text.splitlines()]
    return [_read_line(line) for line in lines if line and not line.startswith("#")]


def _read_line(line: str) -> Pin:
    if line.startswith("@"):
        raise ValueError("a @revoked or @cert-authority line cannot be pinned. Give the server's own key")
    for key_type, encoded in pairwise(line.split()):
        if key := _decode_key(key_type, encoded):
            return Pin("SHA256:" + base64.b64encode(hashlib.sha256(key).digest()).decode().rstrip("="), key_type)
    if match := _FINGERPRINT.search(line):
        return Pin(match[1])
    raise ValueError("give a whole public key line, such as `ssh-ed25519 AAAA...`, or a `SHA256:...` fingerprint")


def _decode_key(key_type: str, encoded: str) -> bytes | None:
    try:
        key = base64.b64decode(encoded, validate=True)
    except ValueError:
        return None
    # A key starts with the length and the name of its own type.
    return key if key.startswith(len(key_type).to_bytes(4) + key_type.encode()) else None
