"""How a partner's XML is parsed: with nothing loaded from elsewhere, and no entities of its own."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from lxml import etree

from feedport.core.errors import BadFile

# The limit is libxml2's own.
DEEPEST = 256
# `collect_ids` must stay on: without it, libxml2 loads a DTD whatever `load_dtd` says.
SAFE: dict[str, Any] = {"resolve_entities": "internal", "load_dtd": False, "no_network": True, "huge_tree": False}


class NoOtherFile(etree.Resolver):
    """A second guard, should the options ever let a document name a file."""

    def resolve(self, system_url: str | None, public_id: str | None, context: Any, /) -> NoReturn:
        raise PermissionError(f"it may not read {system_url}")


def bad_xml(problem: str, at: str, remedy: str) -> BadFile:
    return BadFile(problem, at=at, remedy=remedy, status="bad_xml")


@contextmanager
def xml_faults(name: str) -> Iterator[None]:
    try:
        yield
    except etree.XMLSyntaxError as error:
        raise malformed(error.msg, *error.position, name) from error


def malformed(message: str, line: int, column: int, name: str) -> BadFile:
    at = f"{name}, line {max(line, 1)}, column {max(column, 1)}"
    if message.startswith("Excessive depth"):
        return bad_xml(f"elements are nested more than {DEEPEST} levels deep", at, "Send them flatter.")
    # After its first line, libxml2 quotes the partner's text.
    cause = re.sub(r", line \d+, column \d+$|,? (use|try|see) (XML_PARSE|xmlCtxt).*", "", message.partition("\n")[0])
    return bad_xml(f"this is not well-formed XML ({cause.strip()[:200]})", at, "Correct it, and send it again.")


def check_declaration(head: bytes, name: str) -> None:
    """Programs that build XML as a string often declare UTF-16 and then save UTF-8. libxml2 names no such cause."""
    if found := re.match(rb"(?i)<\?xml[^>]*encoding\s*=\s*['\"](utf-(?:16|32))", head):
        problem = f"it declares {found[1].decode()}, but is not saved in that encoding"
        raise bad_xml(problem, f"{name}, line 1", "Declare the one that it has, such as UTF-8.")


def check_doctype(root: etree._Element, name: str) -> None:
    """Entities can blow up or name other files. Defaults of attributes would be lost."""
    tree = root.getroottree()
    dtd = tree.docinfo.internalDTD
    if dtd and (dtd.entities() or re.search(rb"<!ATTLIST[^>]*['\"]", etree.tostring(tree))):
        problem = "its DOCTYPE declares entities or default values"
        raise bad_xml(problem, name, "Write them out, and remove the DOCTYPE.")
