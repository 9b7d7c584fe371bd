"""Expressions over many rows, as filters, mappings and file names use them."""

import subprocess
import sys
from datetime import UTC, datetime

import polars as pl
import pytest
from pydantic import TypeAdapter, ValidationError

from feedport.expressions import ExpressionText, compiled, file_name

NOW = datetime(2026, 1, 31, 9, 30, tzinfo=UTC)


def test_a_failing_row_costs_that_row_alone():
    rows = pl.DataFrame({"a": ["4", "0", "x", "1"]})

    text = compiled("exp{8 / hdr{a}}").text(rows, NOW)
    holds = compiled("exp{8 / hdr{a} > 2}").holds(rows, NOW)

    assert text.values.to_list() == ["2", None, None, "8"]
    assert holds.values.to_list() == [False, False, False, True]
    assert [why and why[:11] for why in holds.why] == [None, "A number is", "Arithmetic ", None]


def test_arguments_may_differ_by_row():
    rows = pl.DataFrame(
        {
            "day": ["01/02/2026", "01/02/2026", "01/02/2026", "01/02/2026"],
            "pattern": ["dd/MM/yyyy", "MM/dd/yyyy", "dd/MM/yyyy", "dd/MM/yyyy"],
            "zone": ["UTC", "Asia/Tokyo", "Nowhere", "UTC"],
        }
    )

    parsed = compiled("${day:toDate(${pattern}, ${zone}):format('MMM d HH')}").text(rows, NOW)

    assert parsed.values.to_list() == ["Feb 1 00", "Jan 1 15", None, "Feb 1 00"]
    assert parsed.why.is_not_null().to_list() == [False, False, True, False]


@pytest.mark.parametrize("height", [0, 1, 3])
@pytest.mark.parametrize("text", ["const{x}", "${gone}", "${literal(1):divide(0)}", "${UUID()}", "${'^a$':trim()}"])
def test_the_result_has_a_value_for_each_row(text, height):
    rows = pl.DataFrame({"^a$": ["a"] * height}, {"^a$": pl.String})

    for parsed, dtype in (compiled(text).text(rows, NOW), pl.String), (compiled(text).holds(rows, NOW), pl.Boolean):
        assert (len(parsed.values), parsed.values.dtype) == (height, dtype)
        assert parsed.why is None or len(parsed.why) == height


def test_many_rows_and_wide_results_keep_their_order():
    numbers = pl.int_range(130_000, eager=True)
    rows = numbers.cast(pl.String).to_frame("a")

    parsed = compiled("${a:padLeft(200, ' '):divide(${a:minus(120000):divide(${a:minus(120000)})})}").text(rows, NOW)

    assert parsed.why.is_not_null().arg_true().to_list() == [120_000]
    assert parsed.values.drop_nulls().cast(pl.Int64).equals(numbers.filter(numbers != 120_000))


def test_texts_that_multiply_stay_within_memory():
    code = """
import datetime, re, sys, polars, feedport.expressions as e
rows = polars.select(a=polars.repeat("1", 10_000))
assert e.compiled(sys.argv[1]).text(rows, datetime.datetime.now(datetime.UTC)).why.count() == 10_000
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""
    text = "${a" + ":replace('1', '1111111111')" * 5 + "}"

    kilobytes = int(subprocess.run([sys.executable, "-c", code, text], capture_output=True, check=True).stdout)

    assert kilobytes < 500_000


def test_each_row_has_its_own_uuid():
    assert compiled("${UUID()}").text(pl.DataFrame({"a": [""] * 500}), NOW).values.n_unique() == 500


def test_an_expression_knows_what_it_reads():
    expression = compiled("${a:append('${b}')} hdr{c} exp{'hdr{d}' + hdr'e'} const{hdr{f}}")

    assert (expression.names, expression.needed, expression.is_stable) == (set("abcde"), set("cde"), True)
    assert not compiled("${a:append(${now()})}").is_stable
    assert not compiled("x${UUID():toUpper()}").is_stable


@pytest.mark.parametrize("text", ["${a}", " ${a:not():not()}\n", "exp{hdr{a}}\n", "TRUE", "${a:ifElse('true', 1)}"])
def test_a_condition_may_hold(text):
    assert compiled(text).is_condition
    assert compiled(text).holds(pl.DataFrame({"a": ["True"]}), NOW).values.item()


@pytest.mark.parametrize(
    "text", ["", "a > 1", "${a} == 1", "${a:gt(1)} and ${b:gt(1)}", "${a:plus(1)}", "${a:ifElse('y', 'n')}", "exp{1}"]
)
def test_what_can_never_hold_is_no_condition(text):
    assert not compiled(text).is_condition


def test_a_cells_text_is_told_from_a_value_worked_out():
    assert all(compiled(text).is_text for text in ("hdr{a}", "${a:replaceEmpty(0)}", "${a:ifElse(${b}, 0)}"))
    assert not any(compiled(text).is_text for text in ("exp{hdr{a} / 8}", "${a:ifElse(${b:divide(8.0)}, '')}"))


def test_a_setting_refuses_a_bad_expression():
    with pytest.raises(ValidationError, match="at character 5"):
        TypeAdapter(ExpressionText).validate_python("${a:b()}")


def test_a_file_name_is_made_from_values_and_the_time():
    name = file_name("${filename:substringBefore('.')}_${now():format('yyyyMMdd')}.ack", {"filename": "a.csv"}, NOW)

    assert name == "a_20260131.ack"


@pytest.mark.parametrize(
    ("name", "cause"),
    [("../a", "leave"), ("/a", "leave"), ("a\\b", "leave"), ("..", "dot"), (" ", "empty"), ("a\n", "control")],
)
def test_a_file_name_stays_visible_in_its_folder(name, cause):
    with pytest.raises(ValueError, match=cause):
        file_name("${name}", {"name": name}, NOW)


def test_the_parser_is_loaded_only_when_needed():
    code = "import sys, feedport.expressions as e; e.compiled('hdr{a}'); sys.exit('lark' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
