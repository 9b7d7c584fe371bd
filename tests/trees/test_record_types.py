import re

import pytest

from feedport.core.errors import BadFile
from feedport.formats.layout import Kind, Layout, Match
from tests.harness import ROOT, yaml_in
from tests.trees.support import POINTS, check, column, in_pieces_of, records, run

COUNT = {"name": "count", "type": "integer", "total": {"count": ["body"]}}


def kind(name, role, path, *columns, text=None):
    return Kind(name, Match(path=path, text=text), [column(c, c) for c in columns], role=role)


def outline(text, format, kinds, way, size=1 << 16):
    with in_pieces_of(size):
        read = records(text, format, Layout([column("a")], kinds=kinds), **({"rows": way} if way else {}))
    return " ".join(f"{line}:{name}={','.join(cell or '' for cell in cells)}" for line, name, cells, _ in read)


def test_the_manuals_orders_post(feedport):
    assert feedport("apply", feedport.write(yaml_in("json-and-xml.md"), "orders.yaml")).status == 0
    (text,) = re.findall(r"(?s)```json\n(.*?)```", (ROOT / "docs/json-and-xml.md").read_text())

    assert feedport.run("orders", feedport.write(text.replace('"count": 1', '"count": 2'))).status == 1
    assert feedport.run("orders", feedport.write(text)).codes == ["Y"]
    assert feedport.balances()["1001"] == 82


@pytest.mark.parametrize("size", [1, 1 << 16])
def test_headers_come_first_and_footers_last_wherever_json_has_them(size):
    text = """{"end":{"n":3}, "batches":[{"id":"X","sum":3,"items":[{"a":1},{"a":2}]},
        {"items":{"a":3},"sum":4,"id":"Y"}, {"id":"Z"}], "day":"Monday"}"""
    kinds = [kind("end", "footer", "end", "n"), kind("sum", "batch_footer", "batches", "sum")]
    kinds += [kind("batch", "batch_header", "batches", "id"), kind("top", "header", ".", "day")]

    assert outline(text, "json", kinds, "batches.items", size) == (
        "0:top=Monday 1:batch=X 2:body=1 3:body=2 4:sum=3 5:batch=Y 6:body=3 7:sum=4 8:batch=Z 9:sum= 10:end=3"
    )


@pytest.mark.parametrize("size", [1, 1 << 16])
def test_xml_headers_are_attributes_or_elements_around_the_rows(size):
    text = """<f v="2"><b id="X"><day>1</day><r a="1"/><note/><r a="2"/><sum n="3"/></b>
        <b id="Y"><r a="3"/><day>2</day><sum n="4"/></b><who>P</who></f>"""
    kinds = [kind("top", "header", ".", "@v", "who"), kind("batch", "batch_header", "b", "@id", "day")]
    kinds += [kind("sum", "batch_footer", "b/sum", "@n"), kind("note", "filler", "b/note")]

    assert outline(text, "xml", kinds, "b/r", size) == (
        "0:top=2,P 1:batch=X,1 2:body=1 3:note= 4:body=2 5:sum=3 6:batch=Y,2 7:body=3 8:sum=4"
    )


def test_a_header_reads_what_the_rows_container_says():
    kinds = [kind("top", "header", ".", "all/@n")]

    assert outline('<f><all n="1"><r a="5"/></all></f>', "xml", kinds, "all/r") == "0:top=1 1:body=5"


@pytest.mark.parametrize(
    ("format", "text", "way", "header", "message"),
    [
        ("json", '{"n":1,"r":[{"a":1}],"n":2}', "r", ("header", ".", "n"), "both before and after"),
        ("json", '{"h":[{"n":1},{"n":2}],"r":[]}', "r", ("header", "h", "n"), "more than one record"),
        ("xml", '<f><b><h/><r a="1"/></b><b><x/><r a="2"/></b></f>', "b/r", ("batch_header", "b/h"), "does not start"),
    ],
)
def test_rows_never_take_a_header_that_may_not_be_theirs(format, text, way, header, message):
    with pytest.raises(BadFile, match=message):
        outline(text, format, [kind("top", *header)], way)


def test_a_misspelt_batch_header_does_not_hand_its_rows_to_the_batch_before(feedport):
    batch = {"name": "batch", "role": "batch_header", "match": {"path": "b"}, "fields": [{"name": "member"}]}
    fields = [POINTS[0], {"name": "member", "target": "loyaltyId", "source": "batch.member"}, *POINTS[2:]]
    text = '<f><b member="1001"/><r ref="A" points="1"/><bb member="1002"/><r ref="B" points="2"/></f>'

    assert run(feedport, text, "xml", fields, "r", records=[batch]).status == 1
    assert run(feedport, text.replace("bb", "b"), "xml", fields, "r", records=[batch]).codes == ["Y", "Y"]
    assert feedport.balances() == {"1001": 1, "1002": 2, "1003": 0}


@pytest.mark.parametrize(
    "match", [{"path": "type", "text": "T"}, {"path": "count"}, {"regex": '.*"count"'}, {"line": "last"}]
)
def test_a_json_lines_footer_is_checked_and_not_posted(blank, match):
    footer = [{"name": "end", "role": "footer", "match": match, "fields": [COUNT]}]
    text = '{"type":"D","a":1}\n{"type":"T","count":1,"a":9}\n\n'

    right = check(blank, text, "jsonl", ["a"], records=footer)
    wrong = check(blank, text.replace('"count":1', '"count":2'), "jsonl", ["a"], records=footer)

    assert (right.status, right.lines, wrong.status) == (0, [{"a": "1"}], 1)


def test_rows_of_another_element_fill_the_same_fields(blank):
    spend = {"name": "spend", "role": "body", "match": {"path": "Spend"}, "fields": [{"name": "a", "path": "@cost"}]}
    fields = [{"name": "a", "required": True}, {"name": "kind", "source": "record"}]

    result = check(blank, '<f><Earn a="1"/><Spend cost="2"/></f>', "xml", fields, "Earn", records=[spend])

    assert result.lines == [{"a": "1", "kind": "body"}, {"a": "2", "kind": "spend"}]


def test_rows_count_from_one_below_a_header(blank):
    top = [{"name": "top", "role": "header", "match": {"path": "Head"}, "fields": [COUNT]}]
    text = '<f><Head count="2"/><r a="1"/><r a="x"/></f>'

    assert "record 2" in check(blank, text, "xml", [{"name": "a", "type": "integer"}], records=top).err
