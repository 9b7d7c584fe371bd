"""Formulas and rate tables: exact, and rounded only as stated."""

import decimal
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.mapping.support import MEMBER, Mapping, activity, formula, made, refusal_of
from tests.reading.support import cells, check, problems

A, B = ({"name": name, "type": "number", "decimal_mark": "."} for name in "ab")
DAY = {"name": "day", "type": "date"}
ROUNDINGS = ["half_up", "half_down", "half_even", "up", "down", "ceiling", "floor"]


def worked_out(text, a, b="1", kind="number", rounding=None, **more):
    mapping = Mapping([A, B, made("v", kind, formula(text, rounding=rounding), **more)], {"a": [a], "b": [b]})
    (result,) = mapping.values("v") or mapping.reasons().values()
    return result


def rates(*periods, **more):
    return {"type": "rates", "amount": "a", "date": "day", "rounding": "down", "periods": list(periods), **more}


def test_k29_a_decimal_cell_gives_whole_points(blank):
    points = {"name": "points", "column": "amount", "type": "integer", "transform": formula("amount * 100")}
    result = check(blank, "id,amount\n1,8.20\n2,1.15\n3,\n4,8.2051\n5,x\n", "id", points)
    assert [points for _, points in cells(result)] == [820, 115, None]
    assert problems(result)[5].startswith('BR Invalid points. Field points, from "8.2051": the result is not a whole')
    assert '"x" is not a number' in problems(result)[6]


@pytest.mark.parametrize(
    ("text", "a", "more", "result"),
    [
        ("2 + a * 3 - -b", "4", {}, "15"),
        ("(2 + a) * .5 / b", "4", {}, "3"),
        ("10 - a - 1", "4", {}, "5"),
        ("hdr{a}\n * 007", "2", {}, "14"),
        ("2 / a", "3", {}, "0.6666666667"),
        ("a / 30 * 45", "10", {"kind": "integer"}, "15"),
        ("a / 8", "1", {"decimals": 2, "rounding": "half_even"}, "0.12"),
        ("a * a * a * a * a * a", "1.5", {}, "11.390625"),
        ("a * 10", "922337203685477580.7", {"kind": "integer"}, "9223372036854775807"),
        ("a + 1", None, {}, None),
        ("a + 1", None, {"default": "9"}, "9"),
    ],
)
def test_a_formula_is_exact(text, a, more, result):
    assert worked_out(text, a, **more) == result


@pytest.mark.parametrize(
    ("text", "a", "more", "words"),
    [
        ("b / a", "0", {"default": "1"}, "divides by zero"),
        ("b / (b / a)", "0", {}, "divides by zero"),
        ("0 * (b / a) + 1", "0", {}, "divides by zero"),
        ("a / 8", "1", {"decimals": 2}, "more than 2 decimal places"),
        ("1 + a / 1000000000000", "1", {"kind": "integer"}, "not a whole number"),
        ("a * 10", "922337203685477580.8", {"kind": "integer"}, "too large"),
        ("a * a * a * 0 + 1", "9" * 18, {}, "too large"),
        ("a + 1", None, {"required": True}, "Field v is empty. Fill in what it is made from: a."),
    ],
)
def test_a_row_with_no_exact_result_fails(text, a, more, words):
    assert words in worked_out(text, a, **more)


AMOUNTS = st.builds(lambda n, places: Decimal(n).scaleb(-places), st.integers(-(10**6), 10**6), st.integers(0, 4))


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.tuples(AMOUNTS, AMOUNTS.filter(bool)), min_size=1, max_size=20), st.sampled_from(ROUNDINGS))
def test_results_agree_with_pythons_fractions(pairs, rounding):
    def expected(a, b):
        exact = Fraction(a) / Fraction(b) * 3 - Fraction(a * b) / 7
        with decimal.localcontext(prec=80, rounding=f"ROUND_{rounding.upper()}"):
            return (Decimal(exact.numerator) / exact.denominator).quantize(Decimal("0.01"))

    field = made("v", "number", formula("a / b * 3 - a * b / 7", rounding=rounding), decimals=2)
    mapping = Mapping([A, B, field], {"a": [f"{a:f}" for a, _ in pairs], "b": [f"{b:f}" for _, b in pairs]})
    assert list(map(Decimal, mapping.values("v"))) == [expected(a, b) for a, b in pairs]


@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_each_rounding_is_as_in_pythons_decimals(rounding):
    texts = ["2.5", "3.5", "-2.5", "-3.5", "2.49", "-2.51", "0.1", "-0.1", "2", "0"]
    mapping = Mapping([A, made("v", "integer", formula("a", rounding=rounding))], {"a": texts})
    assert mapping.values("v") == [str(int(Decimal(t).quantize(1, f"ROUND_{rounding.upper()}"))) for t in texts]


def test_c26_each_row_takes_the_rate_of_its_date_in_the_partners_zone(feedport):
    table = rates({"first_day": "2026-03-01", "rate": "1.5"}, {"first_day": "2026-01-01", "rate": "1"})
    fields = MEMBER, A, DAY | {"target": "date"}, made("points", "integer", table, target="value")
    feedport.apply({"kind": "partner", "name": "host", "time_zone": "Asia/Tokyo"}, *activity(*fields))
    rows = ["1001,10.99,2026-02-28T14:59:59Z", "1002,10.99,2026-02-28T15:00:00Z", "1003,9,2025-12-31", "1003,9,"]
    assert feedport.run("t", feedport.write("\n".join(["member,a,day", *rows]))).codes == ["Y", "Y", "BR", "BR"]
    assert feedport.balances() == {"1001": 10, "1002": 16, "1003": 0}


def test_a_key_takes_its_own_rate_or_else_the_general_one():
    march = {"first_day": "2026-03-01", "last_day": "2026-03-31"}
    periods = {"last_day": "2026-06-30", "rate": "1", "per": "3"}, {"key": "Gold", "rate": "2", **march}
    field = made("v", "integer", rates(*periods, {"key": "Jade", "rate": "5"}, by="tier"), default="7")
    rows = [("GOLD", "03-31"), ("Gold", "04-01"), ("Gold", "02-28"), ("Jade", "12-31"), (None, "03-31"), ("x", "07-01")]
    columns = {"a": ["9"] * 6, "tier": [tier for tier, _ in rows], "day": [f"2026-{day}" for _, day in rows]}
    mapping = Mapping([A, DAY, {"name": "tier"}, field], columns)
    assert mapping.values("v") == ["18", "3", "3", "45", "3"]
    assert 'from a "9", day "2026-07-01", tier "x": the template has no rate' in mapping.reasons()[6]


@pytest.mark.parametrize(
    ("kind", "transform", "words"),
    [
        *(("number", formula(text), "not a formula") for text in ("a ** 2", "a(2)", "a # 2", "2a", "1,5", "(a", "()")),
        ("number", formula("-" * 5000 + "a"), "200 operators"),
        ("number", formula("a * c"), "names c, which is no field"),
        ("number", formula("a * day"), "reads day, which is of the type date"),
        ("number", formula("a", rounding="up"), "how many places"),
        ("string", formula("a"), "does not give the type string"),
        ("integer", rates({"rate": "1"}, rounding=None), "rounding"),
        ("integer", rates({"rate": "1"}, date="a"), "reads a, which is of the type number"),
        ("integer", rates({"rate": "1"}, {"rate": "2"}), "overlap"),
        (
            "integer",
            rates({"rate": "1", "last_day": "2026-03-01"}, {"rate": "2", "first_day": "2026-03-01"}),
            "overlap",
        ),
        ("integer", rates({"rate": "1", "first_day": "2026-03-01", "last_day": "2026-02-01"}), "ends before it starts"),
        ("integer", rates({"rate": "1", "first_day": "01/03/2026"}), "Write it as 2026-03-01"),
        ("integer", rates({"rate": "1", "key": "Gold"}), "Give both or neither"),
    ],
)
def test_a_calculation_that_makes_no_sense_is_refused(blank, kind, transform, words):
    assert words in refusal_of(blank, A, DAY, made("v", kind, transform))
