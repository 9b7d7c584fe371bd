"""The layouts of a response."""

import pytest

from tests.reading.support import apply_purchases, cells, check

FILE = 'member,points,note\n1001,+05,"a,b"\n\n9,5,\n1001,x,c\n'
NOTE = {"name": "note", "default": "none"}


def respond(feedport, content=FILE, **settings):
    apply_purchases(feedport, NOTE, **settings)
    result = feedport.run("t", feedport.write(content))
    assert result.status == 0, result.err
    return result.response


def test_every_source(feedport):
    columns = [
        {"source": "line"},
        {"source": "cell", "field": "points"},
        {"source": "value", "field": "points", "name": "as, read"},
        {"source": "value", "field": "note"},
        {"source": "value", "field": "scheme"},
        {"source": "constant", "text": "v,1"},
        *({"source": source} for source in ("status", "code", "message", "input")),
    ]
    layout = {"columns": columns, "success": "OK", "failure": "KO", "quoting": "needed"}
    assert respond(feedport, response=layout).splitlines() == [
        'line,points,"as, read",note,scheme,constant,status,code,message,member,points,note',
        '2,+05,5,"a,b",4321,"v,1",OK,,,1001,+05,"a,b"',
        '4,5,5,none,4321,"v,1",KO,NF,Wallet Not Found,9,5,',
        '5,x,,,,"v,1",KO,BR,Invalid points,1001,x,c',
    ]


def test_failures_only_with_reasons_and_no_header(feedport):
    layout = {"columns": [{"source": "line"}, {"source": "reason"}], "rows": "failures", "column_names": False}
    first, second = respond(feedport, response=layout).splitlines()
    assert first.startswith('4,"No member has the ID ""9"". ')
    assert second.startswith('5,"Field points: ""x"" is not')


def test_failures_only_with_no_failure_is_just_the_header(feedport):
    response = respond(feedport, "member,points\n1001,5\n", response={"rows": "failures"})
    assert response == "member,points,success,errorCode,errorMessage\n"


def test_a_response_may_hold_nothing_of_the_input(feedport):
    layout = {"columns": [{"source": "constant", "text": "seen"}], "column_names": False}
    assert respond(feedport, response=layout) == "seen\n" * 3


@pytest.mark.parametrize(
    ("header", "lines"), [(None, []), (True, ["member,points,note,success,errorCode,errorMessage"])]
)
def test_a_file_with_no_header_gets_none_unless_the_layout_asks(feedport, header, lines):
    response = respond(feedport, "1001,5,x\n", header="none", response={"column_names": header})
    assert response.splitlines() == [*lines, '"1001","5","x",Y,,']


@pytest.mark.parametrize("separator", [";", "\t", "||", "¦"])
def test_another_separator(feedport, separator):
    response = respond(feedport, response={"separator": separator, "quoting": "needed"})
    assert response.splitlines()[1] == separator.join(["1001", "+05", "a,b", "Y", "", ""])


def test_a_file_saved_with_semicolons_is_answered_with_the_templates_separator(feedport):
    assert respond(feedport, '"member";"points"\n"1001";"5"\n').splitlines()[1] == '"1001","5",Y,,'


def test_codes_are_told_in_the_partners_words(feedport):
    mapping = {"NF": {"code": "404", "message": "Who?"}, "BR": {"code": "", "success": True}}
    assert respond(feedport, integration={"error_mapping": mapping}).splitlines()[2:] == [
        '"9","5",,N,404,"Who?"',
        '"1001","x","c",Y,,"Invalid points"',
    ]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "cp037", "utf-8-sig"])
def test_a_response_has_the_templates_encoding(feedport, encoding):
    content = "member,points,note\n1001,5,é\n1002,5,ñ\n".encode(encoding)
    respond(feedport, content, encoding=encoding, integration={"batch_rows": 1})
    expected = 'member,points,note,success,errorCode,errorMessage\n"1001","5","é",Y,,\n"1002","5","ñ",Y,,\n'
    assert (feedport.folder / "response.out").read_bytes() == expected.encode(encoding)


@pytest.mark.parametrize(
    ("format", "notes"),
    [
        ({}, ['"a,""b"""', 'O"Neil', '"x\r\ny"', '" padded "', "\\", "é"]),
        ({"escape": "\\"}, [r'"a\"b"', r'"c\\"', r'"d\e"', "f\\", r"g\\h", r"i\"j"]),
        ({"quote": "'", "separator": "||"}, ["'a||b'", "'c|'", "'|d'", "'it''s'", '"e"']),
        ({"quote": "þ", "separator": " "}, ["þa bþ", "þþþþ", "c"]),
        ({"quote": None}, ['O"Neil', '"a"', "b\\"]),
        ({"quote": None, "escape": "\\"}, ["a\\,b", "c\\\\", "d\\e", '"']),
    ],
)
@pytest.mark.parametrize("quoting", [None, "needed"])
def test_a_response_reads_back_to_the_cells_that_came(feedport, format, notes, quoting):
    lines = [["member", "points", "note"], *(["1001", "5", note] for note in notes)]
    content = "".join(format.get("separator", ",").join(line) + "\n" for line in lines)
    response = respond(feedport, content, response={"quoting": quoting}, **format)
    fields = ("member", "points", {"name": "note", "trim": False})
    sent = cells(check_as_text(feedport, content, fields, format))
    assert len(sent) == len(notes)
    assert cells(check_as_text(feedport, response, fields, format)) == sent


def check_as_text(feedport, content, fields, format):
    return check(type(feedport)(feedport.folder / "partner"), content, *fields, **format)
