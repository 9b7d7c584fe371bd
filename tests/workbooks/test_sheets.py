import pytest

from feedport.formats.excel import markup, reader
from tests.reading.support import apply_purchases, cells, refusal, template
from tests.workbooks.support import Formula, problems, read, workbook

TWO = {"Notes": [["a"], ["first"]], "2026": [["a"], ["second"]]}


def test_the_only_sheet_with_rows_is_read(blank):
    assert cells(read(blank, workbook(sheets={"Empty": [[" "]], "Rows": [["a"], [1]], "More": []}), "a")) == [["1"]]


def test_two_sheets_with_rows_refuse_the_file(blank):
    assert "several sheets have rows: 'Notes', '2026'" in refusal(read(blank, workbook(sheets=TWO), "a"))


@pytest.mark.parametrize(
    ("choice", "value"), [({"sheet": "notes"}, "first"), ({"sheet": "2026"}, "second"), ({"sheet_number": 2}, "second")]
)
def test_a_sheet_is_chosen_by_name_or_number(blank, choice, value):
    assert cells(read(blank, workbook(sheets=TWO), "a", **choice)) == [[value]]


@pytest.mark.parametrize("choice", [{"sheet": "1"}, {"sheet_number": 3}])
def test_a_missing_sheet_is_named_with_those_that_there_are(blank, choice):
    assert "but only 'Notes', '2026'" in refusal(read(blank, workbook(sheets=TWO), "a", **choice))


@pytest.mark.parametrize("header", ["by_name", "by_position", "unchecked"])
def test_titles_margins_and_blank_rows_make_no_difference(blank, header):
    rows = [["Stays in January"], [], [None, "CARD_number", " Points"], [], [None, "A", 1], [" "], [None, "B", "x"]]

    result = read(blank, workbook(*rows), "card number", {"name": "points", "type": "integer"}, header=header)

    assert cells(result) == [["A", 1]]
    assert list(problems(result)) == [7]


def test_columns_are_found_by_name_among_others(blank):
    assert cells(read(blank, workbook([None, "b", None, "x", "a"], [0, 1, 2, 3, 4]), "a", "b")) == [["4", "1"]]


def test_with_no_header_the_first_field_is_column_a(blank):
    assert cells(read(blank, workbook([None, 1], [None, 2]), "a", "b", header="none")) == [["", "1"], ["", "2"]]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [([], "empty"), ([["a", "x"]], "row 1: the header lacks b"), ([["F1", 5], ["a", "b"]], "comes later, on row 2")],
)
def test_a_wrong_header_refuses_the_file(blank, rows, cause):
    assert cause in refusal(read(blank, workbook(*rows), "a", "b"))


def test_a_shifted_row_and_a_repeated_header_are_rejected(blank):
    found = problems(read(blank, workbook(["a", "b"], [1, None, 2], ["a", "b"], [3, 4]), "a", "b"))

    assert found == {2: f"Cell C2 {reader.STRAY}", 3: "The row repeats the header. Remove it."}


def test_hidden_rows_and_columns_are_read(blank):
    def hide(sheet):
        sheet.set_row(1, options={"hidden": True})
        sheet.set_column(0, 0, options={"hidden": True})

    assert cells(read(blank, workbook(["a"], [1], [2], change=hide), "a")) == [["1"], ["2"]]


def test_merged_cells_reject_the_rows_whose_values_they_leave_in_doubt(blank):
    def merge(sheet):
        for area, value in {"A1:D1": "Title", "A3:A4": "x", "A5:B5": "x", "B6:C6": "wide", "D7:D8": "note"}.items():
            sheet.merge_range(area, value)

    rows = [[], ["a", "b", "other", "note"], [None, 3], [None, 4], [], [6], [7, 7], [8, 8]]

    result = read(blank, workbook(*rows, change=merge), "a", "b")

    assert problems(result) == dict.fromkeys([3, 4, 5], reader.MERGED)
    assert cells(result) == [["6", "wide"], ["7", "7"], ["8", "8"]]


def with_records(feedport, content, *records, **settings):
    feedport.apply(
        template("card", {"name": "points", "type": "number"}, type="excel") | {"records": records} | settings
    )
    return feedport("check", "t", feedport.write(content, "in.xlsx"))


@pytest.mark.parametrize("match", [{"text": "Total"}, {"regex": r"Total,,[\d.]+$"}, {"line": "last"}])
@pytest.mark.parametrize("margin", [[], [None]])
def test_a_totals_row_is_checked_and_is_no_row(blank, match, margin):
    total = {"name": "points", "start": 3, "type": "number", "total": {"sum": "points"}}
    footer = {"name": "totals", "role": "footer", "match": match, "fields": [total]}
    rows = [["card", "note", "points"], ["A", None, 0.1], ["B", None, 1.134]]

    right, wrong, unread = (
        with_records(blank, workbook(*([*margin, *row] for row in [*rows, ["Total", None, figure]])), footer)
        for figure in (Formula(0.1 + 1.134), 2, 1e20)
    )

    assert cells(right) == [["A", "0.1"], ["B", "1.134"]]
    assert "1.234" in refusal(wrong)
    assert "Cell" in refusal(unread)


def test_records_may_stand_above_the_header_and_rows_have_several_layouts(blank):
    count = {"name": "rows", "start": 2, "type": "integer", "total": {"count": ["body"]}}
    top = {"name": "top", "role": "header", "match": {"line": "first"}, "fields": [count]}
    turned = {"name": "turned", "role": "body", "match": {"text": "!", "start": 3}}
    turned["fields"] = [{"name": "points"}, {"name": "card"}]
    content = workbook(["H1", 2, "x"], ["card", "points"], ["A", 1], [1.234, "B", "!"])

    result = with_records(blank, content, top, turned, match={"regex": "A"})

    assert cells(result) == [["A", "1"], ["B", "1.234"]]
    assert (
        "none of the template's types"
        in problems(with_records(blank, workbook(["card", "points"], ["?"]), match={"text": "A"}))[2]
    )


def test_a_sheet_reads_the_same_in_many_stretches(blank, monkeypatch):
    monkeypatch.setattr(markup, "STRETCH_BYTES", 1500)
    monkeypatch.setattr(reader, "CELLS_PER_PIECE", 10)
    rows = [[f"card {n}", str(n)] for n in range(200)]
    footer = {"name": "end", "role": "footer", "match": {"line": "last", "text": "End"}}

    assert cells(with_records(blank, workbook(["Title"], ["card", "points"], *rows, ["End"]), footer)) == rows


def test_a_run_posts_a_row_once_whether_its_cells_are_numbers_or_text(feedport):
    apply_purchases(feedport, type="excel")
    files = (
        workbook(["member", "points"], [1001, 10], [1002, Formula("#N/A")]),
        workbook(["member", "points"], ["1001", "10"]),
    )

    first, second = (feedport.run("t", feedport.write(content)) for content in files)

    assert (first.codes, second.codes) == (["Y", "BR"], ["DR"])
    assert feedport.balances()["1001"] == 10


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (template("a", type="excel", sheet="a", sheet_number=1), "both choose the sheet"),
        (template({"name": "a", "start": 1}, type="excel"), "`start`"),
        (template({"name": "a", "path": "b"}, type="excel"), "`path`"),
        (template("a", type="excel") | {"match": {"path": "b"}}, "`path`"),
    ],
)
def test_a_setting_that_a_workbook_has_no_use_for_is_refused(blank, document, cause):
    assert cause in refusal(blank.try_apply(document))
