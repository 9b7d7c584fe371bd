import pytest

from feedport.core.errors import BadFile
from feedport.formats.xml import sandbox
from feedport.formats.xml.xslt import Preprocessor
from tests.harness import yaml_in
from tests.trees.support import template

SPACES = 'xmlns:xsl="http://www.w3.org/1999/XSL/Transform" xmlns:exsl="http://exslt.org/common"'
TWICE = """<xsl:template name="twice"><xsl:param name="text" select="'x'"/><xsl:param name="n" select="60"/>
    <xsl:if test="$n">{}</xsl:if></xsl:template>"""
AGAIN = """<xsl:call-template name="twice"><xsl:with-param name="n" select="$n - 1"/>
    <xsl:with-param name="text" select="{}"/></xsl:call-template>"""


def sheet(body, top=""):
    return f"""<xsl:stylesheet version="1.0" {SPACES} extension-element-prefixes="exsl">{top}
        <xsl:output method="text"/><xsl:template match="/">{body}</xsl:template></xsl:stylesheet>"""


@pytest.fixture
def transform(tmp_path):
    def transform(xslt, text="<f>é</f>"):
        (path := tmp_path / "feed.xml").write_text(text)
        written = []
        with path.open("rb") as source:
            Preprocessor(xslt=xslt).transform(source, "feed.xml", written.append)
        return b"".join(written).decode()

    return transform


def refusal(transform, *arguments):
    with pytest.raises(BadFile) as caught:
        transform(*arguments)
    return caught.value.status, str(caught.value)


def test_the_manuals_stylesheet_makes_rows(blank):
    assert blank("apply", blank.write(yaml_in("json-and-xml.md", 1), "flights.yaml")).status == 0
    flight = '<Flight><Credit type="tier">1</Credit><Credit type="miles">250</Credit></Flight>'

    result = blank("check", "flights", blank.write(f'<Log><Member id="007">{flight * 2}</Member></Log>'))

    assert result.lines == [{"member": "007", "miles": 250}] * 2


def test_a_stylesheet_is_text_whatever_encoding_it_declares(transform):
    xslt = '\n<?xml version="1.0" encoding="ISO-8859-1"?>' + sheet('ü<xsl:value-of select="f"/>')

    assert transform(xslt) == "üé"


@pytest.mark.parametrize(
    ("xslt", "message"),
    [
        ("<a", "not valid XSLT"),
        ("<a/>", "not valid XSLT"),
        (sheet("<xsl:valueof/>"), "line 2 of the stylesheet has xsl:valueof"),
        (sheet("", '<xsl:include href="a.xsl"/>'), "includes"),
    ],
)
def test_apply_refuses_a_stylesheet_that_cannot_run(blank, xslt, message):
    assert message in blank.try_apply(template("xml", ["a"], preprocessor={"xslt": xslt})).err


def test_a_stylesheet_reads_and_writes_no_file(transform, tmp_path):
    (other := tmp_path / "other.xml").write_text("<f>private</f>")
    entity = f'<!DOCTYPE xsl:stylesheet [<!ENTITY x SYSTEM "{other}">]>' + sheet("&x;")
    reads = sheet(f"""<xsl:value-of select="document('{other}')"/>""")
    writes = sheet(f'<exsl:document href="{tmp_path}/new.txt" method="text">x</exsl:document>')

    for status, message in (refusal(transform, xslt) for xslt in (entity, reads, writes)):
        assert status == "xslt_failed"
        assert "private" not in message
    assert not (tmp_path / "new.txt").exists()


def test_the_message_that_ends_a_stylesheet_is_shown(transform):
    xslt = sheet('<xsl:message>On the way</xsl:message>x<xsl:message terminate="yes">No batch number</xsl:message>')

    status, message = refusal(transform, xslt)

    assert status == "xslt_failed"
    assert "No batch number" in message


@pytest.mark.parametrize(
    ("text", "message"), [("<f>\n<a></f>", "feed.xml, line 2"), ('<!DOCTYPE f [<!ENTITY x "1">]><f/>', "entities")]
)
def test_bad_input_is_bad_xml(transform, text, message):
    status, shown = refusal(transform, sheet(""), text)

    assert status == "bad_xml"
    assert message in shown


@pytest.mark.parametrize(
    ("limit", "most", "step", "message"),
    [
        ("MOST_INPUT_BYTES", 5, "", "larger than"),
        ("MOST_OUTPUT_BYTES", 5, "too long", "writes more than"),
        ("MOST_MEMORY_BYTES", 80 << 20, AGAIN.format("concat($text, $text)"), "more than 80 MB of memory"),
        ("MOST_SECONDS", 1, AGAIN.format("$text") * 2, "runs for more than"),
        ("MOST_SECONDS", 9, '<xsl:call-template name="twice"/>', "recursion"),
    ],
    ids=["input", "output", "memory", "time", "recursion"],
)
def test_a_runaway_stylesheet_is_stopped(transform, monkeypatch, limit, most, step, message):
    monkeypatch.setattr(sandbox, limit, most)

    status, shown = refusal(transform, sheet('<xsl:call-template name="twice"/>', TWICE.format(step)))

    assert status == "xslt_failed"
    assert message in shown


def test_plain_text_is_not_written_with_xmls_escapes(transform):
    xslt = sheet('<xsl:value-of select="f"/>').replace('<xsl:output method="text"/>', "")

    status, message = refusal(transform, xslt, "<f>B &amp; Co</f>")

    assert status == "xslt_failed"
    assert '<xsl:output method="text"/>' in message


def test_text_is_written_in_its_encoding_or_not_at_all(transform):
    xslt = sheet('<xsl:value-of select="f"/>', '<xsl:output encoding="US-ASCII"/>')

    assert transform(xslt, "<f>B &amp; Co</f>") == "B & Co"
    assert transform(xslt.replace("US-ASCII", "UTF-16LE"), "<f>B</f>") == "B\0"
    assert "a character that US-ASCII lacks" in refusal(transform, xslt, "<f>Ł</f>")[1]
    assert "nonsense" in refusal(transform, xslt.replace("US-ASCII", "nonsense"))[1]
