"""Layouts that `apply` refuses."""

from tests.reading.support import template
from tests.responses.support import AMOUNT, DAY, column, constant, delimited, fixed, formula, records

FIELDS = [
    {"name": "ref", "generate": {"prefix": "G"}},
    AMOUNT,
    DAY,
    {"name": "cents", "type": "number", "decimals": 2},
    {"name": "shop", "source": "filename"},
]
STATUS = column("status")


def footer(*columns):
    return delimited(STATUS, footer_records=records(list(columns)))


REFUSED = [
    (delimited(column("cell", "shop")), "which has no cell"),
    ({"format": "fixed"}, "rows that have no fixed width"),
    ({"line_end": "none"}, "for a fixed-width response"),
    ({"separator": "¦", "encoding": "ascii"}, "ascii lacks the response's separator"),
    (fixed(STATUS, column_names=True), "for a delimited response"),
    (fixed(STATUS, unit="bytes", encoding="utf-16"), "cannot be laid out by bytes"),
    (fixed(STATUS, column("line")), "column 2 (line) of the response has no place"),
    (fixed(STATUS, column("message"), record_length=40), "is 41 long, and a record only 40"),
    (fixed(constant("HEAD", length=3)), 'too short for "HEAD"'),
    (fixed(constant("é", length=1), unit="bytes"), 'too short for "é"'),
    (fixed(constant("€"), encoding="cp037"), "which cp037 cannot"),
    (fixed(constant("x", type="integer", length=2)), 'cannot write "x"'),
    (fixed(column("status", length=2), failure="BAD"), 'too short for "BAD"'),
    (fixed(column("code", length=1)), "take up to 2"),
    (fixed(column("value", "ref", length=64)), "take up to 65"),
    (fixed(column("value", "day", length=8, date_format="d MMMM")), "take up to 12"),
    (fixed(column("value", "day", length=8, date_format="yyyyqq")), "not allowed in a date pattern"),
    (fixed(column("value", "amount", length=8, date_format="yyyy")), "cannot be written as the type date"),
    (fixed(column("value", "amount", length=8, cut=True)), "cut into another value"),
    (fixed(column("result_id", length=8, cut=True)), "cut into another value"),
    (fixed(column("value", "amount", length=8, align="left", pad="0")), "padded into another number"),
    (fixed(column("value", "amount", length=8, sign="overpunch")), "may have a fraction"),
    (fixed(column("value", "cents", length=8, implied_decimals=1)), "has 1 decimal places, and its field 2"),
    (delimited(column("line", pad="0")), "but no `length`"),
    (delimited(column("input", length=3)), "echoes cells as they came"),
    (delimited(column("count")), "for which a body has no value"),
    (delimited(column("file", "header.day")), "which the file does not have"),
    (delimited(column("line", rows="all")), "`rows` goes with the source count or sum"),
    (delimited(formula("${nothing}")), "names nothing, which is not known there"),
    (delimited(formula("${ref:nothing()}")), "nothing"),
    (footer(formula("${ref}")), "names ref, which is not known there"),
    (footer(column("count", when="${nothing:isEmpty()}")), "names nothing"),
    (footer(column("cell", "ref")), "footer record 1 has the source cell"),
    (footer(column("sum", "day")), "adds up a date"),
    (footer(column("sum", "cents", truncate=True)), "Set `length` or `digits`"),
    (footer(column("sum", "cents", truncate=True, digits=4, length=4)), "take up to 5"),
    (footer(column("sum", "amount", truncate=True, length=4)), "truncated, and may have a fraction"),
    ({"rejection": {"send": False, "records": records([STATUS])}}, "would never be sent"),
    ({"rejection": {"records": records([column("line")])}}, "for which a rejection has no value"),
]


def test_a_layout_that_cannot_work_is_refused(blank):
    results = [(said, blank.try_apply(template(*FIELDS) | {"response": response})) for response, said in REFUSED]
    assert [(said, result.err) for said, result in results if result.status != 1 or said not in result.err] == []
