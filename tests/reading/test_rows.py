"""Cutting a file into rows and cells."""

import json

import pytest

from feedport.formats import text
from tests.harness import ROOT
from tests.reading.support import cells, check, problems, refusal

SPECTRUM = ROOT.parent / "shared/data/csv-spectrum"
WHOLE = {"name": "n", "type": "integer"}


def test_k19_a_byte_order_mark_is_no_part_of_the_first_name(blank):
    assert check(blank, b'\xef\xbb\xbf"id",pts\n1,2\n', "id", "pts").lines == [{"id": "1", "pts": "2"}]


def test_k19_a_byte_order_mark_is_no_part_of_the_first_cell(blank):
    assert cells(check(blank, b'\xef\xbb\xbf"1",2\n', "id", "pts", header="none")) == [["1", "2"]]


@pytest.mark.parametrize("header", ["by_name", "none"])
def test_a_byte_order_mark_further_down_makes_no_difference(blank, header):
    result = check(blank, "a,b\n" + "\ufeff1,2\n" * 2, "a", "b", header=header)
    assert cells(result)[-2:] == [["1", "2"]] * 2


def test_k20_a_quote_inside_an_unquoted_cell_is_text(blank):
    result = check(blank, 'id,name\n1,O"Neil\n2,Lee\n3,D"Arcy\n', "id", "name")
    assert cells(result) == [["1", 'O"Neil'], ["2", "Lee"], ["3", 'D"Arcy']]


@pytest.mark.parametrize("later", ["3,Arcy\n", "3,Arcy", '3,"Arcy"\n4,"Bo"\n', "3,Arcy\n" * 200_000], ids=len)
def test_k20_a_quote_that_never_closes_refuses_the_file_at_its_line(blank, later):
    message = refusal(check(blank, f'id,name\n1,Neil\n2,"Lee\n{later}', "id", "name"))
    assert "in.csv, line 3: a quoted cell in the row that starts here never closes" in message


def test_an_unclosed_quote_is_explained_without_stand_ins(blank):
    assert "\ufffd" not in refusal(check(blank, "a,b\n1,þx\n", "a", "b", quote="þ"))


def test_text_after_a_closing_quote_costs_only_its_row(blank):
    result = check(blank, 'id,name\n1,"Big" Al\n2,"Lee"\n', "id", "name")
    assert cells(result) == [["2", "Lee"]]
    assert "text after its closing quote" in problems(result)[2]


def test_k21_ragged_rows_are_rejected_with_their_lines_and_counts(blank):
    result = check(blank, "a,b,c\n1,2\n4,5,6\n1,2,3,4\n1,2,3,\n", "a", "b", "c")
    assert cells(result) == [["4", "5", "6"]]
    assert {line: text.split(". ")[1] for line, text in problems(result).items()} == {
        2: "The row has 2 cells, not 3",
        4: "The row has 4 cells, not 3",
        5: "The row has 4 cells, not 3",
    }


def test_k22_text_stays_as_written(blank):
    values = ["000123", "NA", "null", "NaN", "1e5", "TRUE", "1.10", "2026-1-5", "=1+1"]
    assert cells(check(blank, "\n".join(["a", *values]), "a")) == [[value] for value in values]


def test_k23_a_row_that_starts_with_a_hash_is_data(blank):
    assert cells(check(blank, "a,b\n#1,x\n# note,y\n", "a", "b")) == [["#1", "x"], ["# note", "y"]]


@pytest.mark.parametrize("piece", [1, 7, 1 << 20])
@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
def test_k24_a_wrong_byte_refuses_the_file_naming_its_line_and_the_setting(blank, monkeypatch, piece, end):
    monkeypatch.setattr(text, "PIECE_BYTES", piece)
    content = b'a,b\n1,"\xc3\xa9\nx"\n\n2,Jos\xe9\n3,c\n'.replace(b"\n", end)
    message = refusal(check(blank, content, "a", "b"))
    assert "in.csv, line 5: the text is not utf-8 (byte E9)" in message
    assert "`encoding`" in message


@pytest.mark.parametrize("separator", [",", "||"])
def test_k24_a_wrong_byte_far_down_a_file_has_its_true_line(blank, monkeypatch, separator):
    monkeypatch.setattr(text, "PIECE_BYTES", 300_001)
    content = (b"a,b\r\n" + (b"1," + b"x" * 200 + b"\r\n") * 9000 + b"2,\xe9\r\n").replace(b",", separator.encode())
    assert "line 9002:" in refusal(check(blank, content, "a", "b", separator=separator))


@pytest.mark.parametrize(
    ("encoding", "content", "words"),
    [
        ("utf-8", b"a\nx\n\xc3", "line 3: the text is not utf-8 (byte C3)"),
        ("utf-8", "a\nx\n".encode("utf-16"), "line 1: the text is not utf-8 (byte FF)"),
        ("cp1252", b"a\n\xe9\n\x81\n", "line 3: the text is not cp1252 (byte 81)"),
        ("utf-16", "a\nx\n".encode("utf-16") + b"\x00\xd8a\x00", "line 3: the text is not utf-16"),
        ("utf-16", b"a,b\n1,2\n", "line 1: the text is not utf-16"),
    ],
)
def test_no_encoding_is_guessed(blank, encoding, content, words):
    assert words in refusal(check(blank, content, "a", encoding=encoding))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-be", "cp037"])
def test_a_template_names_its_encoding(blank, monkeypatch, encoding):
    monkeypatch.setattr(text, "PIECE_BYTES", 3)
    content = 'id,prénom\r\n1,"José, Ñ"\r\n'.encode(encoding)
    assert cells(check(blank, content, "id", "prénom", encoding=encoding)) == [["1", "José, Ñ"]]


@pytest.mark.parametrize("header", ["by_name", "none"])
@pytest.mark.parametrize(
    "separator", [";", "\t", " ", "|", "||", "~|~", ", ", "¦", "→→", "\x01", "\x1f", "^", "]", "\\"]
)
def test_any_separator(blank, separator, header):
    lines = [["a", "b", "c"]] * (header != "none") + [["1", "", "é"], ["2", f'"x{separator}y"', ""], ["3", "4"]]
    content = "".join(separator.join(line) + "\n" for line in lines)
    result = check(blank, content, "a", "b", "c", separator=separator, header=header)
    assert cells(result) == [["1", "", "é"], ["2", f"x{separator}y", ""]]
    assert list(problems(result)) == [len(lines)]


@pytest.mark.parametrize(
    ("format", "line", "expected"),
    [
        ({}, r'"a""b","c\"', ['a"b', "c\\"]),
        ({}, '  "a,b"  , c ', ["a,b", "c"]),
        ({"quote": None}, '"a,b"', ['"a', 'b"']),
        ({"quote": "'"}, "'a,''b',\"c\"", ["a,'b", '"c"']),
        ({"quote": "þ"}, "þa,þþbþ,c", ["a,þb", "c"]),
        ({"escape": '"'}, '"a""b",c', ['a"b', "c"]),
        ({"escape": "^"}, '"a^"b^^",c^d', ['a"b^', "c^d"]),
        ({"escape": "¬"}, '"a¬"b¬¬",c¬d', ['a"b¬', "c¬d"]),
        ({"quote": None, "escape": "\\"}, "a\\,b\\\\,c\\n\\", ["a,b\\", "c\\n\\"]),
    ],
)
def test_any_quote_and_escape(blank, format, line, expected):
    assert cells(check(blank, f"a,b\n{line}\n", "a", "b", **format)) == [expected]


@pytest.mark.parametrize("piece", [5, 1 << 20])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_lines_are_counted_as_an_editor_counts_them(blank, monkeypatch, end, piece):
    monkeypatch.setattr(text, "PIECE_BYTES", piece)
    lines = ['"A title', 'on two lines"', "", "note,n", "a,x", "", ",", '"b', "", 'c",x', "d,1", "e,x"]
    result = check(blank, end.join(lines), "note", WHOLE)
    assert list(problems(result)) == [5, 8, 12]
    assert cells(result) == [["d", 1]]


def test_blank_and_all_empty_rows_are_no_rows(blank):
    result = check(blank, '\n,\na,b\n\n1,2\n,\n  \n"",""\n , \n,,,,\n3,4\n\n\x1a', "a", "b")
    assert (cells(result), result.err) == ([["1", "2"], ["3", "4"]], "")


def test_a_nul_costs_only_its_row(blank):
    result = check(blank, "a,b\n1,x\0y\n2,z\n", "a", "b")
    assert cells(result) == [["2", "z"]]
    assert "NUL" in problems(result)[2]


@pytest.mark.parametrize("start", ["x^", "x\x01", "xڀ"])
@pytest.mark.parametrize("between", ["", "ragged\n", '"two\nlines",2\n'])
def test_text_that_starts_like_a_compressed_file_is_text(blank, start, between):
    result = check(blank, f"a,b\n{start},1\n{between}{start},2\n", "a", "b")
    assert [cells(result)[n] for n in (0, -1)] == [[start, "1"], [start, "2"]]


def test_a_file_and_each_block_may_start_like_a_compressed_file(blank, monkeypatch):
    monkeypatch.setattr(text, "PIECE_BYTES", 300_000)
    assert cells(check(blank, f"x^,{'y' * 200}\n" * 9000, "a", "b", header="none")) == [["x^", "y" * 200]] * 9000


@pytest.mark.parametrize("piece", [300_000, 8 << 20])
@pytest.mark.parametrize("end", ["", "\n3,4\n"], ids=len)
def test_a_row_over_a_megabyte_refuses_the_file(blank, monkeypatch, piece, end):
    monkeypatch.setattr(text, "PIECE_BYTES", piece)
    message = refusal(check(blank, f"a,b\n1,2\n2,{'x' * (1 << 20)}{end}", "a", "b"))
    assert "line 3: the row is longer than 1 MB" in message


def test_a_row_just_under_a_megabyte_is_read(blank):
    assert cells(check(blank, f'a,b\n1,"{"x" * 1_000_000}"\n', "a", "b")) == [["1", "x" * 1_000_000]]


@pytest.mark.parametrize(
    ("width", "spare", "format"), [(400, 600, {}), (400, 0, {"quote": None}), (1000, 0, {"escape": "\\"})]
)
def test_a_template_may_have_hundreds_of_columns(blank, width, spare, format):
    names, values = [f"c{n}" for n in range(width)], [str(n) for n in range(width)]
    content = "\n".join([",".join(names) + "," * spare, *[",".join(values)] * 50, "short"])
    result = check(blank, content, *names, **format)
    assert cells(result) == [values] * 50
    assert list(problems(result)) == [52]


@pytest.mark.skipif(not SPECTRUM.is_dir(), reason="csv-spectrum is not beside the checkout")
@pytest.mark.parametrize("name", sorted(path.stem for path in SPECTRUM.glob("csvs/*.csv")))
def test_csv_spectrum(blank, name):
    expected = json.loads((SPECTRUM / f"json/{name}.json").read_bytes())
    result = check(blank, (SPECTRUM / f"csvs/{name}.csv").read_bytes(), *expected[0])
    assert (result.lines, result.err) == (expected, "")
