"""Paths inside a connection, as every transport reads and shows them."""

from unicodedata import category

from feedport.core.errors import BadSetup

# Controls, surrogates, and line and paragraph separators.
UNSAFE = ("Cc", "Cs", "Zl", "Zp")
LONGEST_NAME_BYTES = 255


def split(path: str) -> list[str]:
    return [part for part in path.split("/") if part not in ("", ".")]


def parts_inside(path: str, *, at: str) -> list[str]:
    """Split a path, and refuse one that could name something outside the root."""
    parts = split(path)
    if ".." in parts or "\0" in path:
        raise BadSetup(
            "a path may not hold `..` or a NUL character", at=at, remedy="Name a place inside the connection's `path`."
        )
    return parts


def printable(text: str) -> str:
    """Escape control characters and bytes that are not UTF-8, so that a partner's text is safe to log and store."""
    return "".join(_escape(character) if category(character) in UNSAFE else character for character in text)


def _escape(character: str) -> str:
    if "\udc80" <= character <= "\udcff":
        return f"\\x{ord(character) - 0xDC00:02x}"
    return character.encode("unicode_escape").decode()
