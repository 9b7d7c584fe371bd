import re
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import fastexcel
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.reading.support import cells
from tests.workbooks.support import Formula, Styled, column, packed, parts_of, problems, read, with_xml, workbook

examples = settings(derandomize=True, max_examples=4, deadline=None, suppress_health_check=list(HealthCheck))


def test_numbers_read_as_a_spreadsheet_shows_them(blank):
    shown = {
        8.199999999999999: "8.2",
        0.1 + 0.2: "0.3",
        1001.0: "1001",
        -0.0: "0",
        -123456789.12: "-123456789.12",
        1e-10: "0.0000000001",
        1 / 3: "0.333333333333333",
        0.9999999999999999: "1",
        1e14: "100000000000000",
        999999999999999: "999999999999999",
    }

    assert column(blank, *shown) == list(shown.values())


@examples
@given(st.lists(st.floats(-9e14, 9e14).filter(bool), min_size=30, max_size=30))
def test_any_number_has_its_first_15_digits_and_no_exponent(blank, numbers):
    rows = "".join(f'<row r="{n}"><c r="A{n}"><v>{number!r}</v></c></row>' for n, number in enumerate(numbers, 1))

    result = read(blank, with_xml(rows), "v", header="none")

    assert cells(result) == [[f"{Decimal(f'{number:.14e}').normalize():f}"] for number in numbers]


@pytest.mark.parametrize("number", [4111111111111111, 1e15, -1e300])
def test_a_number_that_has_lost_digits_rejects_its_row(blank, number):
    wrong, right = column(blank, number, "4111111111111111")

    assert "Cell B2 is a number of more than 15 digits" in wrong
    assert "4111" not in wrong
    assert right == "4111111111111111"


def test_a_format_adds_only_leading_zeros(blank):
    formats = ["000000", "0.00", "0%", '0.0 "days"', "[Red]0.0", r"0.0\d", "#,##0 [$kr.-406]", "0.00E+00", "@"]

    assert column(blank, Styled(123, "000000"), *(Styled(1.256, code) for code in formats)) == [
        "000123",
        *["1.256"] * 9,
    ]


@pytest.mark.parametrize("options", [{}, {"constant_memory": True}], ids=["shared", "inline"])
def test_text_stays_as_written(blank, options):
    texts = ["000123", "NA", "NULL", "#N/A", "1e5", "=1+1", "<a> & &amp;", "a\r\nb", "_x0041_", "\x07é😀", " x ", "<f>"]

    assert column(blank, *texts, options=options, trim=False) == texts


@pytest.mark.parametrize(("mark", "text"), [(None, "1234"), (".", "1,234"), (",", "1.234")])
def test_a_decimal_mark_is_about_text_cells_only(blank, mark, text):
    assert column(blank, 1.234, -0.5, text, type="number", decimal_mark=mark) == ["1.234", "-0.5", "1234"]
    assert "not a whole number" in column(blank, 1.234, type="integer", decimal_mark=mark)[0]


@pytest.mark.parametrize("is_1904", [False, True])
@pytest.mark.parametrize(
    ("pattern", "text"), [(None, "1 Feb 2026"), ("MM/dd/yy", "02/01/26"), ("yyyy-dd-MM", "2026-01-02")]
)
def test_a_date_format_is_about_text_cells_only(blank, pattern, text, is_1904):
    values = column(blank, date(2026, 2, 1), text, type="date", date_format=pattern, options={"date_1904": is_1904})

    assert values == ["2026-02-01T00:00:00Z"] * 2


def test_dates_times_and_booleans_read_as_text_in_a_mixed_column(blank):
    values = [
        (datetime.fromisoformat("2026-01-31 23:59:59"), "2026-01-31 23:59:59"),
        (datetime.fromisoformat("2026-01-31 10:15:00.250"), "2026-01-31 10:15:00.250"),
        (Styled(46053, "[$-409]d\\ mmm\\ yy;@"), "2026-01-31"),
        (Styled(59, 14), "1900-02-28"),
        (Styled(61, 14), "1900-03-01"),
        (time(9, 30), "09:30:00"),
        (Styled(timedelta(hours=36), "[h]:mm"), "36:00:00"),
        (True, "TRUE"),
        (5, "5"),
        (None, ""),
    ]

    assert column(blank, *(value for value, _ in values)) == [text for _, text in values]
    assert column(blank, True, False, "no", 1, type="boolean") == [True, False, False, True]


@pytest.mark.parametrize("day", [60, -1, 3e6, 1e300])
def test_a_day_that_does_not_exist_rejects_its_row(blank, day):
    assert "formatted as a date, but holds none" in column(blank, Styled(day, 14))[0]


def test_a_formula_reads_as_its_saved_value(blank):
    assert column(blank, Formula(8.2), Formula("text"), Formula("TRUE")) == ["8.2", "text", "TRUE"]


def test_an_error_rejects_its_row_instead_of_taking_the_default(blank):
    assert column(blank, Formula("#N/A"), None, default="1") == ["Cell B2 holds the error #N/A. Correct it.", "1"]


def test_an_error_in_a_column_that_is_not_read_does_no_harm(blank):
    assert cells(read(blank, workbook(["a", "b"], [1, Formula("#REF!")]), "a")) == [["1"]]


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("><f>1+1</f></c>", "never calculated"),
        ("><f>1+1</f><v/></c>", "never calculated"),
        (' t="str"><f>A2</f></c>', "never calculated"),
        ('><f t="shared" si="0"/><v>0</v></c>', "never calculated"),
        (' t="e"><v>#SPILL!</v></c>', "#SPILL!"),
        ("><v>ten</v></c>", "holds none"),
        ("><v>INF</v></c>", "holds none"),
        (' t="str"><v>a_x0000_</v></c>', "not text"),
        (' t="str"><v>_xD800_</v></c>', "not text"),
    ],
)
def test_a_cell_with_no_sure_value_rejects_its_row(blank, cell, cause):
    result = read(blank, with_xml(f'<row r="7"><c r="A7"{cell}</row>'), "a", header="none")

    assert cause in problems(result)[7]


def test_a_nul_rejects_its_row_from_any_column(blank):
    assert "not text" in problems(read(blank, workbook(["a", "b"], [1, "x\0"]), "a"))[2]


def test_a_calculated_workbook_may_have_a_zero_or_an_empty_result(blank):
    parts = parts_of(with_xml('<row r="1"><c r="A1"><f>0</f><v>0</v></c><c r="B1" t="str"><f>""</f><v/></c></row>'))
    parts["xl/workbook.xml"] = parts["xl/workbook.xml"].replace(b' fullCalcOnLoad="1"', b"")

    assert cells(read(blank, packed(parts), "a", "b", header="none")) == [["0", ""]]


def test_the_xml_of_other_programs_reads_the_same(blank):
    rows = """
      <row><c t='s'><v>1</v></c> <c t="inlineStr"><is><r><t>a</t></r><r><rPr/><t>&#233;</t></r></is></c></row>
      <!-- a comment -->
      <row spans="1:2" r="5"><c t="s" r="A5"><v>2</v></c><c t="str"><v><![CDATA[<c>&amp;]]></v></c></row>
      <row><c t="d"><v>2026-01-31T00:00:00</v></c><c s="1"><v>46053.5</v></c></row>"""
    strings = "<si/><si><t>東京</t><rPh><t>トウキョウ</t></rPh></si><si><r><t>x</t></r><r><t>y</t></r></si>"

    result = read(blank, with_xml(rows, strings), "a", "b", header="none")

    assert cells(result) == [["東京", "aé"], ["xy", "<c>&amp;"], ["2026-01-31", "2026-01-31 12:00:00"]]


VALUES = st.one_of(
    st.text("aé<&>'\" \n,0", min_size=1, max_size=6).map(str.strip).filter(bool),
    st.integers(-(10**14), 10**14),
    st.integers(-(10**6), 10**6).map(lambda cents: cents / 100),
    st.datetimes(datetime.fromisoformat("1905-01-01")).map(lambda when: when.replace(second=1, microsecond=0)),
    st.none(),
)


@examples
@given(st.lists(st.tuples(st.just(1), VALUES, VALUES), min_size=10, max_size=20), st.booleans())
def test_any_sheet_reads_as_fastexcel_reads_it_however_its_xml_is_written(blank, rows, inline):
    content = workbook(["a", "b", "c"], *rows, constant_memory=inline, date_1904=inline)
    expected = fastexcel.read_excel(content).load_sheet(0, dtypes="string").to_polars().fill_null("").rows()
    changes = [(b"^$", b""), (rb"<(/?)(?=\w)", rb"<\1x:"), (rb"><(?=c |si>)", b">\r\n\t<"), (rb'<row r="\d+"', b"<row")]

    for change in changes:
        parts = {name: re.sub(*change, data) for name, data in parts_of(content).items()}
        assert list(map(tuple, cells(read(blank, packed(parts), "a", "b", "c")))) == expected


def test_an_expression_reads_a_number_cell_as_that_number(blank):
    double = {"type": "expression", "expression": "${a:multiply(2)}"}
    fields = [{"name": "a", "type": "number", "decimal_mark": ",", "transform": double}]
    blank.apply({"kind": "template", "name": "t", "format": {"type": "excel"}, "fields": fields})

    assert blank("check", "t", blank.write(workbook(["a"], [1.125]))).lines == [{"a": "2.25"}]
