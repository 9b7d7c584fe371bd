"""The process that applies a stylesheet. Its order is its standard input, and the result its standard output."""

import json
import os
import re
import resource
import sys
from contextlib import suppress
from itertools import pairwise
from typing import Any, BinaryIO, cast

from lxml import etree

from feedport.core.errors import BadFile
from feedport.formats.xml.parsing import SAFE, NoOtherFile, check_declaration, check_doctype, xml_faults
from feedport.formats.xml.sandbox import REFUSED, failure

XSL = "{http://www.w3.org/1999/XSL/Transform}"
ELEMENTS = """apply-imports apply-templates attribute attribute-set call-template choose comment copy copy-of
decimal-format element fallback for-each if key message namespace-alias number otherwise output param preserve-space
processing-instruction sort strip-space stylesheet template text transform value-of variable when with-param"""
# For when nothing watches the process, far above what the watch allows.
MOST_ADDRESS_BYTES = 4 << 30
MOST_MESSAGE_CHARACTERS = 500

# The attributes of `xsl:output`.
Output = dict[str, str]


def _parser(**options: Any) -> etree.XMLParser:
    parser: etree.XMLParser = etree.XMLParser(**SAFE, **options)
    parser.resolvers.add(NoOtherFile())
    return parser


def _compiled(xslt: str, name: str) -> tuple[etree.XSLT, Output]:
    try:
        sheet = etree.fromstring(xslt.strip().encode(errors="replace"), _parser(encoding="utf-8"))
        _check_elements(sheet, name)
        output = _output(sheet)
        return etree.XSLT(sheet, access_control=etree.XSLTAccessControl.DENY_ALL), output
    except (etree.LxmlError, PermissionError, LookupError) as error:
        raise failure(f"the stylesheet is not valid XSLT 1.0 ({_cause(error)})", name, "Correct it.") from error


def _output(sheet: etree._Element) -> Output:
    """Text is taken from libxslt as UTF-8, as it would write `&#321;` for what another encoding lacks."""
    output = {name: value for element in sheet.iterchildren(f"{XSL}output") for name, value in element.items()}
    if output.get("method") == "text":
        "".encode(output.setdefault("encoding", "utf-8"))
        for element in sheet.iterchildren(f"{XSL}output"):
            element.set("encoding", "utf-8")
    return output


def _check_elements(sheet: etree._Element, name: str) -> None:
    """libxslt passes over an element that it does not know, and so over the rows that it should write."""
    for element in sheet.iter(f"{XSL}*"):
        if (own := etree.QName(element).localname) in ("include", "import"):
            raise failure("the stylesheet includes or imports another", name, "Put them together in one.")
        if own not in ELEMENTS.split():
            problem = f"line {element.sourceline} of the stylesheet has xsl:{own}, which is not XSLT 1.0"
            raise failure(problem, name, "Correct it.")


def _transformed(transform: etree.XSLT, source: BinaryIO, name: str) -> etree._XSLTResultTree:
    check_declaration(source.read(200), name)
    source.seek(0)
    with xml_faults(name):
        document = etree.fromstring(source.read(), _parser())
    check_doctype(document, name)
    try:
        return transform(document.getroottree())
    except Exception as error:
        # EXSLT's regular expressions are Python's, and raise its errors.
        raise failure(
            f"the stylesheet failed ({_cause(error)})", name, "Correct the file or the stylesheet."
        ) from error


def _written(result: etree._XSLTResultTree, output: Output, name: str) -> bytes:
    data = bytes(cast(bytes, result))
    if "method" not in output and result.getroot() is None and re.sub(rb"^<\?xml.*?\?>", b"", data).strip():
        remedy = 'For plain text, add <xsl:output method="text"/>. For XML, check its names and namespaces.'
        raise failure("the stylesheet writes text, but no element", name, remedy)
    if output.get("method") != "text" or output["encoding"].lower() == "utf-8":
        return data
    try:
        return data.decode().encode(output["encoding"])
    except UnicodeEncodeError as error:
        problem = f"the stylesheet writes a character that {output['encoding']} lacks"
        raise failure(problem, name, "Remove the `encoding` of xsl:output, and of the template's format.") from error


def _cause(error: Exception) -> str:
    """libxslt's first fault comes after an entry that names its line. Without one, the last message ended the work."""
    log, cause = list(error.error_log) if isinstance(error, etree.XSLTError) else [], str(error)
    for place, fault in pairwise(log):
        if place.line and place.domain == etree.ErrorDomains.XSLT:
            of_xpath = [entry.message for entry in log if entry.domain == etree.ErrorDomains.XPATH]
            cause = ": ".join([f"line {place.line}", *of_xpath[:1], fault.message.partition("\n")[0]])
            break
    return " ".join(cause.split())[:MOST_MESSAGE_CHARACTERS]


def _limit(seconds: int) -> None:
    limits = {resource.RLIMIT_CPU: seconds, resource.RLIMIT_AS: MOST_ADDRESS_BYTES, resource.RLIMIT_CORE: 0}
    for limit, most in limits.items():
        # It cannot be set where the process is held to less already.
        with suppress(ValueError):
            resource.setrlimit(limit, (most, resource.getrlimit(limit)[1]))


def main() -> None:
    order = json.load(sys.stdin)
    _limit(order["seconds"])
    try:
        transform, output = _compiled(order["xslt"], order["name"])
        if order["source"] is not None:
            with os.fdopen(order["source"], "rb") as source:
                source.seek(0)
                result = _transformed(transform, source, order["name"])
            sys.stdout.buffer.write(_written(result, output, order["name"]))
    except BadFile as error:
        told = {"problem": error.problem, "at": error.at, "remedy": error.remedy, "status": error.status}
        print("\n" + json.dumps(told), file=sys.stderr)
        sys.exit(REFUSED)


if __name__ == "__main__":
    main()
