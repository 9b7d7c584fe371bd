"""Files with several types of record, as a user checks them."""

import pytest

from tests.reading.support import cells, check, problems, refusal, template

POINTS = {"name": "points", "type": "integer"}
HEADER = {"name": "head", "role": "header", "match": {"text": "H"}, "fields": [{"name": n} for n in "abcd"]}
FOOTER = {
    "name": "foot",
    "role": "footer",
    "match": {"text": "T", "line": "last"},
    "fields": [
        {"name": "tag"},
        {"name": "rows", "type": "integer", "total": {"count": ["body"]}},
        {"name": "points", "type": "integer", "total": {"sum": "points"}},
    ],
}
ROWS = [["A", "1", 100], ["T", "2", 200]]


def read(blank, content, *records, fields=("tier", "member", POINTS), match=None, **format):
    blank.apply(template(*fields, **format) | {"records": list(records), "match": match})
    return blank("check", "t", blank.write(content, "in.csv"))


@pytest.mark.parametrize(
    ("content", "format"),
    [
        ("H,1,2,3\ntier,member,points\nA,1,100\nT,2,200\nT,2,300", {}),
        ("tier,member,points\nH,1,2,3\nA,1,100\nT,2,200\nT,2,300\n\n,,\n", {}),
        ('Title\n"H";1;2;3\r\ntier;member;points;\r\nA;1;100;\r\nT;2;200;\r\n "T" ;2;300;\r\n', {}),
        ("H,1,2,3\nx,y,z,\nA,1,100,\nT,2,200,\nT,2,300,\n", {"header": "unchecked"}),
        ("H,1,2,3\nA,1,100,\nT,2,200,\nT,2,300,\n", {"header": "none"}),
        ("H¦1¦2¦3\rtier¦member¦points\rA¦1¦100\rT¦2¦200\rT¦2¦300\r", {"separator": "¦", "header": "by_position"}),
        ('#,"\nH,1,2,3\n#\ntier,member,points\nA,1,100\n#,"\nT,2,200\nT,2,300\n# end', {"comment": "#"}),
    ],
)
def test_a_footer_in_the_shape_of_a_row_is_never_a_row(blank, content, format):
    result = read(blank, content, HEADER, FOOTER, **format)

    assert (cells(result), problems(result)) == (ROWS, {})


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("H,1,2,3\ntier,member,points\nA,1,100\n", "foot"),
        ("H,1,2,3\ntier,member,points\nA,1,100\nT,1,101\n", "101"),
        ("H,1,2,3,4\ntier,member,points\nA,1,100\nT,1,100\n", "5 cells, not 4"),
        ("H,1,2,3\nA,1,100\ntier,member,points\nT,0,0\n", "line 2: this looks like a row of data"),
        ("H,1,2,3\n" * 40 + "A,1,100\nT,1,100\n", "line"),
    ],
)
def test_a_file_with_a_wrong_frame_is_refused(blank, content, said):
    assert said in refusal(read(blank, content, HEADER, FOOTER))


def test_a_header_may_be_told_by_its_place_alone(blank):
    first = {"name": "head", "role": "header", "match": {"line": "first"}}

    assert cells(read(blank, "7,8,9\ntier,member,points\nA,1,100\n", first)) == ROWS[:1]
    assert "head" in refusal(read(blank, "tier,member,points\nA,1,100\n", first))


def test_rows_of_another_layout_keep_their_order_and_values_that_the_header_lacks(blank):
    other = {"name": "bonus", "role": "body", "match": {"text": "B", "start": 2}}
    other["fields"] = [{"name": name} for name in ("points", "tier", "note", "member")]
    fields = ("tier", "member", POINTS, "note")

    result = read(blank, "member,points,tier\n1,100,A\n5,B,hi,2\n3,7,A\n", other, fields=fields)

    assert cells(result) == [["A", "1", 100, ""], ["B", "2", 5, "hi"], ["A", "3", 7, ""]]
    assert "a row comes before" in refusal(read(blank, "5,B,hi,2\nmember,points,tier\n", other, fields=fields))


def test_fixed_width_records_may_differ_in_layout_and_length(blank):
    fields = [{"name": "member", "start": 2, "length": 3}, POINTS | {"start": 5, "length": 2}, {"name": "note"}]
    places = {"points": (2, 4), "member": (6, 3), "note": (9, 5)}
    long = {"name": "long", "role": "body", "match": {"regex": r"L\d"}}
    long["fields"] = [{"name": name, "start": start, "length": length} for name, (start, length) in places.items()]
    head = {"name": "head", "role": "header", "match": {"text": "HDR "}}
    content = "HDR\nS00112\nL0500002hello\nX00399\nS00407\n"

    result = read(blank, content, head, long, fields=fields, match={"text": "S"}, type="fixed")

    assert cells(result) == [["001", 12, ""], ["002", 500, "hello"], ["004", 7, ""]]
    assert "none of the template's types" in problems(result)[4]


def test_a_line_is_a_comment_only_if_the_template_says_so(blank):
    content = 'a,b\n#1,2\n"x\n# y",3\n"#4",5\n'

    assert cells(check(blank, content, "a", "b")) == [["#1", "2"], ["x\n# y", "3"], ["#4", "5"]]
    assert cells(check(blank, content, "a", "b", comment="#")) == [["x\n# y", "3"], ["#4", "5"]]
