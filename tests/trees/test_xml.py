import pytest

from feedport.core.errors import BadFile
from tests.harness import EXAMPLE, ROOT
from tests.trees.support import array, check, column, rows, run

AB = [column("a"), column("b")]
ENROLMENT = ROOT / "examples/xml-enrolment"
BOMB = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))


@pytest.mark.parametrize("beside", [[], [EXAMPLE]])
def test_the_example_enrols_its_sample(blank, beside):
    assert blank("apply", *beside, ENROLMENT).status == 0

    result = blank.run("xml-enrolment", ENROLMENT / "samples/enrolments.xml")

    assert result.codes == ["Y", "Y", "DM", "BR", "Y"]
    assert list(blank.balances("miles")) == ["2001", "2002", "2005"]
    assert all(text in blank("members", "show", "2001").out for text in ("Zürich", "CH", "Skyways", "1990-04-12"))


def test_the_example_refuses_a_wrong_count(blank):
    blank("apply", ENROLMENT)
    text = (ENROLMENT / "samples/enrolments.xml").read_text().replace('count="5"', 'count="6"')

    assert blank.run("xml-enrolment", blank.write(text)).status == 1
    assert blank.balances("miles") == {}


def test_paths_pass_over_namespaces(blank):
    text = """<p:f xmlns:p="urn:p" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"><p:row p:ID="007" xsi:type="T">
        <Amount currency="EUR">8.20</Amount><type xsi:nil="true"/><Phone>1</Phone><Phone>2</Phone></p:row></p:f>"""
    paths = {"currency": "x:Amount/@currency", "phone": "Phone[2]"}

    result = check(blank, text, "xml", ["id", "amount", "type", *({"name": n, "path": p} for n, p in paths.items())])

    assert result.lines == [{"id": "007", "amount": "8.20", "type": "", "currency": "EUR", "phone": "2"}]


@pytest.mark.parametrize("encoding", ["utf-16", "iso-8859-1", "cp1252"])
def test_the_document_names_its_encoding(encoding):
    text = f'<?xml version="1.0" encoding="{encoding}"?><f><r a="é"/></f>'

    assert rows(text.encode(encoding), "xml", AB, rows="/f/r") == [("é", None)]


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("<r><a>1</a><a>2</a></r>", "Field a is given twice"),
        ('<r a="1"><a>2</a></r>', "Field a is given twice"),
        ("<r><a>1<i>2</i></a></r>", "Field a holds other elements"),
        ('<rr a="2"/>', "The element is rr, and a row is r"),
        ('<r a="1"><r a="2" b="2"/></r>', "holds another row"),
        ("<r/>", "none of the template's fields"),
    ],
)
def test_a_row_that_cannot_be_read_whole_is_rejected_alone(row, reason):
    first, bad, last = rows(f'<f><r a="1"/>{row}<R a="3"/></f>', "xml", AB, rows="r")

    assert (first, last) == (("1", None), ("3", None))
    assert reason in bad


def test_arrays_take_repeated_elements_with_or_without_a_wrapper():
    items = '<l s="A"><q>1</q></l><l s="B"/>'
    inside = [items, f"<l>{items.replace('l', 'i')}</l>", "<l>\n</l>", items + '<l s="C"/>', "<l>A</l>"]

    read = rows(f"<f>{''.join(f'<r>{text}</r>' for text in inside)}</f>", "xml", array("l", 2, "s", "q"))

    assert read[:3] == [("A", "1", "B", None), ("A", "1", "B", None), (None,) * 4]
    assert "has 3 items" in read[3]
    assert "plain text" in read[4]
    tags = "<f><r><t><tag>x</tag><tag>y</tag></t></r><r><t>z</t></r></f>"
    assert rows(tags, "xml", array("t", 2, "tag")) == [("x", "y"), ("z", None)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<f>\n<r><a>1</b></r></f>", "line 2, column 12: this is not well-formed XML (Opening and ending tag mismatch"),
        ('<f><r a="1"/>', "not well-formed"),
        ('<f><r a="1"/></f><f><r a="2"/></f>', "Extra content"),
        ("a,b", "line 1, column 1"),
        (b'<f><r a="\xe9"/></f>', "not well-formed"),
        ('<?xml version="1.0" encoding="utf-16"?><f/>', "declares utf-16, but"),
        ('<f><x:r a="1"/></f>', "prefix x"),
        ('<f><r a="&nbsp;"/></f>', "nbsp"),
        ('<!DOCTYPE f SYSTEM "f.dtd"><f><r a="1&x;"/></f>', "'x' not defined"),
        ('<!DOCTYPE f [<!ENTITY x "1">]><f><r a="&x;"/></f>', "declares entities"),
        ('<!DOCTYPE f [<!ATTLIST r b CDATA "5">]><f><r a="1"/></f>', "default values"),
        (f'<!DOCTYPE f [<!ENTITY e0 "x">{BOMB}]><f><r><a>&e9;</a></r></f>', "amplification"),
        ("<f>" * 300, "nested more than 256 levels"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_xml_has_its_own_status(text, message):
    with pytest.raises(BadFile) as refusal:
        rows(text, "xml", AB)

    assert refusal.value.status == "bad_xml"
    assert message in str(refusal.value)


def test_no_other_file_is_read(blank):
    other, dtd = blank.write("private", "other.txt"), blank.write('<!ATTLIST r b CDATA "private"> broken', "f.dtd")

    entity = check(blank, f'<!DOCTYPE f [<!ENTITY x SYSTEM "{other}">]><f><r><a>&x;</a></r></f>', "xml", ["a"])
    named = check(blank, f'<!DOCTYPE f SYSTEM "{dtd}"><f><r a="1"/></f>', "xml", ["a", "b"])

    assert entity.status == 1
    assert "private" not in entity.out + entity.err
    assert named.lines == [{"a": "1", "b": ""}]


def test_a_file_cut_short_posts_nothing(feedport):
    result = run(feedport, '<f><r ref="A" member="1001" points="5"/><r ref="B" mem', "xml")

    assert result.report["status"] == "bad_xml"
    assert feedport.balances()["1001"] == 0


@pytest.mark.parametrize(
    ("text", "way", "message"),
    [
        ("<f><all><x/></all></f>", "r", "no rows at `r`; the file has all"),
        ("<f><x/></f>", "all/r", "no rows at `all/r`; the file has x"),
        ('<f><all/><al><r a="1" b="2"/></al></f>', "all/r", "al holds what looks like a row"),
        ('<f><all/><r a="1" b="2"/></f>', "all/r", "r holds what looks like a row"),
        ('<f><r a="1"/>2,3</f>', None, "text that is in no row"),
        ("<f><all>" + '<r a="1"/>' * 200_000 + "</all></f>", None, "the element all is longer than 1 MB"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_document_that_may_hide_rows_is_refused(text, way, message):
    with pytest.raises(BadFile) as refusal:
        rows(text, "xml", AB, rows=way)

    assert message in str(refusal.value)


def test_prefixes_declared_in_rows_have_a_limit(monkeypatch):
    monkeypatch.setattr("feedport.formats.xml.document.MOST_PREFIXES", 2)
    row = '<p:r xmlns:p="urn:p" a="1"/>'

    assert len(rows(f"<f>{row * 2}</f>", "xml", AB)) == 2
    with pytest.raises(BadFile, match="Declare each once"):
        rows(f"<f>{row * 3}</f>", "xml", AB)


def test_an_empty_root_has_no_rows_and_an_empty_file_is_empty(feedport):
    assert run(feedport, '<f version="2"/>', "xml").report["status"] == "completed"
    assert "the file is empty" in run(feedport, "", "xml").report["error"]
