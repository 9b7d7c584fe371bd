"""Expressions against Python, and against themselves."""

import base64
import math
import operator
import random
from datetime import UTC, datetime
from decimal import ROUND_HALF_UP, Decimal, localcontext
from fractions import Fraction
from urllib.parse import quote_plus

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from feedport.expressions import compiled
from feedport.expressions.functions import FUNCTIONS
from feedport.expressions.operators import METHODS

NOW = datetime(2026, 1, 31, tzinfo=UTC)
CELLS = [
    *["", " ", "0", "1", "2", "-3", "007", "2.50", "-0.5", "1e308", "9223372036854775807", "-9223372036854775808"],
    *["9" * 37, "0." + "0" * 36 + "1", "true", "a", "a,b", '"', "é😀", "(", "(a)|.", "$1", "%41", "YQ=="],
    *["yyyy", "2026", "HH:mm XXX", "UTC", "Asia/Tokyo", "\\", "\0"],
]
FRAGMENTS = [*"{}()'\"\\:,.$#?!+-*/<= a1\n", "${", "exp{", "hdr{", "const{", "hdr{a}", ":trim()", ":find(", ".concat("]


def values(text, **columns):
    return compiled(text).text(pl.DataFrame(columns, dict.fromkeys(columns, pl.String)), NOW).values.to_list()


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.text() | st.lists(st.sampled_from(FRAGMENTS)).map("".join), st.sampled_from(["%s", "${%s}", "exp{%s}"]))
def test_any_text_gives_a_value_or_a_cause_with_a_remedy(text, form):
    try:
        outcome = compiled(form % text).once({"a": "1"}, NOW)
    except ValueError as error:
        outcome = str(error).split(". ")[1]
    assert isinstance(outcome, str)


def chain(chance, depth=2):
    def argument():
        quoted = "'" + chance.choice(CELLS).replace("\\", "\\\\") + "'"
        return chance.choice(
            [quoted, chance.choice(["0", "2", "-1", "1.5", "true"]), depth and chain(chance, depth - 1)]
        )

    text = chance.choice([*"aabbcc", "gone", "now()", "literal(3)", "literal('a')"])
    for name in chance.choices(list(FUNCTIONS), k=chance.randint(0, depth + 1)):
        count = chance.randint(FUNCTIONS[name].least, min(FUNCTIONS[name].most, 5))
        text += f":{name}({', '.join(argument() or '${b}' for _ in range(count))})"
    return "${" + text + "}"


def formula(chance, depth=3):
    if not depth or chance.random() < 0.2:
        return chance.choice(["hdr{a}", "hdr{b}", "hdr{c}", "'hdr{a}'", "0", "2", "0.5", "'a'", "'2'", "true"])
    a, b, c = (formula(chance, depth - 1) for _ in range(3))
    method = chance.choice(list(METHODS))
    calls = f"({a}).{method}({', '.join([b, c][: METHODS[method].most])})"
    signs = [f"({a} {sign} {b})" for sign in ("+", "-", "*", "/", "==", "<", "and", "or")]
    return chance.choice([*signs, calls, calls, f"({a} ? {b} : {c})", f"({a} ? {b} : {c})", f"-{a}", f"!{a}"])


@pytest.mark.parametrize("seed", range(2))
def test_a_row_gets_the_same_answer_alone_as_among_others(seed):
    chance, compared = random.Random(seed), 0
    for text in (text for _ in range(60) for text in (chain(chance), "exp{" + formula(chance) + "}")):
        try:
            expression = compiled(text)
        except ValueError:
            continue
        rows = pl.DataFrame({name: chance.choices([*CELLS, None], k=5) for name in "abc"})
        together, alone = expression.text(rows, NOW), [expression.text(rows[n], NOW) for n in range(5)]
        assert together.values.to_list() == [row.values.item() for row in alone], (text, rows.rows())
        reasons = [None] * 5 if together.why is None else together.why.to_list()
        assert reasons == [None if row.why is None else row.why.item() for row in alone], (text, rows.rows())
        compared += 1
    assert compared > 80


def numerals(chance, digits, places):
    def numeral():
        units = chance.randint(-(size := 10 ** chance.randint(0, digits)), size)
        return f"{Decimal(f'{units}e-{chance.randint(0, places)}'):f}"

    return [numeral() for _ in range(2000)]


def exactly(sign, a, b):
    if sign == "/" and not b:
        return None
    with localcontext(prec=200):
        result = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}[sign](a, b)
        rounded = result.quantize(Decimal("1e-10"), ROUND_HALF_UP) if sign == "/" else result
        return f"{rounded.normalize() + 0:f}"


@pytest.mark.parametrize("sign", "+-*/")
def test_exp_arithmetic_is_exact(sign):
    chance = random.Random(1)
    a, b = numerals(chance, 16, 10), numerals(chance, 16, 10)

    expected = [exactly(sign, Decimal(x), Decimal(y)) for x, y in zip(a, b, strict=True)]

    assert values(f"exp{{hdr{{a}} {sign} hdr{{b}}}}", a=a, b=b) == expected


@pytest.mark.parametrize("sign", "+-*/")
def test_exp_arithmetic_past_its_digits_fails_and_is_never_wrong(sign):
    chance = random.Random(2)
    a, b = numerals(chance, 39, 38), numerals(chance, 39, 38)

    results = values(f"exp{{hdr{{a}} {sign} hdr{{b}}}}", a=a, b=b)

    assert 100 < results.count(None) < 1900
    for x, y, result in zip(a, b, results, strict=True):
        assert result in (None, exactly(sign, Decimal(x), Decimal(y)))


def test_exp_orders_numbers_exactly():
    chance = random.Random(3)
    a, b = numerals(chance, 36, 36), numerals(chance, 36, 36)

    expected = [str(Decimal(x) < Decimal(y)).lower() for x, y in zip(a, b, strict=True)]

    assert values("exp{hdr{a} < hdr{b}}", a=a, b=b) == expected


@pytest.mark.parametrize(
    ("function", "model"),
    [
        ("plus", operator.add),
        ("minus", operator.sub),
        ("multiply", operator.mul),
        ("divide", lambda a, b: int(Fraction(a, b))),
        ("mod", lambda a, b: a - b * int(Fraction(a, b))),
    ],
)
def test_whole_numbers_never_wrap_around(function, model):
    edges = [1, -1, 7, -4, 2**31, 3037000500, 2**53 + 1, 2**63 - 1, -(2**63)]
    pairs = [(a, b) for a in edges for b in edges]

    results = values(f"${{a:{function}(${{b}})}}", a=[str(a) for a, _ in pairs], b=[str(b) for _, b in pairs])

    assert results == [str(n) if -(2**63) <= (n := model(a, b)) < 2**63 else None for a, b in pairs]


def test_the_remainder_of_doubles_is_exact_as_in_java():
    pairs = [
        (sign * n / 20, b) for n in (*range(1, 200), 10**14 + 7) for b in (0.1, 0.05, -0.3, 2.5) for sign in (1, -1)
    ]

    results = values("${a:mod(${b})}", a=[repr(a) for a, _ in pairs], b=[repr(b) for _, b in pairs])

    assert list(map(float, results)) == [math.fmod(a, b) for a, b in pairs]


def test_doubles_divide_as_they_do_in_python():
    cells = [f"{n}.5" for n in range(1, 500)]

    assert values("${a:divide(49)}", a=cells) == [repr(float(cell) / 49) for cell in cells]


@pytest.mark.parametrize(
    ("call", "model"),
    [
        ("indexOf(${b})", str.find),
        ("lastIndexOf(${b})", str.rfind),
        ("substringBefore(${b})", lambda a, b: a.split(b, 1)[0]),
        ("substringAfter(${b})", lambda a, b: a.split(b, 1)[-1]),
        ("substringBeforeLast(${b})", lambda a, b: a.rsplit(b, 1)[0]),
        ("substringAfterLast(${b})", lambda a, b: a.rsplit(b, 1)[-1]),
        ("replace(${b}, '$0')", lambda a, b: a.replace(b, "$0")),
        ("padRight(9, ${b})", lambda a, b: (a + b * 9)[: max(9, len(a))]),
        ("urlEncode()", lambda a, _: quote_plus(a)),
        ("urlEncode():urlDecode()", lambda a, _: a),
        ("base64Encode()", lambda a, _: base64.b64encode(a.encode()).decode()),
        ("base64Encode():base64Decode()", lambda a, _: a),
    ],
)
def test_text_functions_agree_with_python(call, model):
    chance, letters = random.Random(4), "aa.+% é\u0301😀\r\n"
    a = ["".join(chance.choices(letters, k=chance.randint(0, 12))) for _ in range(400)]
    b = ["".join(chance.choices(letters, k=chance.randint(1, 2))) for _ in range(400)]

    assert values("${a:" + call + "}", a=a, b=b) == [str(model(x, y)) for x, y in zip(a, b, strict=True)]
