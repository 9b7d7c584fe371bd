"""Columns that are worked out."""

from tests.responses.support import AMOUNT, REFERENCE, column, delimited, fixed, formula, records, respond

FILE = "member,points,amount,ref\n1001,5,1.5, A \n9,-6,0,B\n1002,7,3,C\n"


def lines(feedport, layout):
    return respond(feedport, layout, FILE, AMOUNT, REFERENCE).decode().splitlines()


def test_an_expression_knows_the_row_its_outcome_and_the_file(feedport):
    layout = delimited(
        formula("${ref:toLower()}/${scheme}/${response.line}"),
        formula("${response.code:replaceEmpty('00')} ${response.status} ${response.result_id}"),
        formula("${filename:substringAfter('.')}${response.run_id}"),
    )
    assert lines(feedport, layout) == ["a/4321/2,00 Y 2-2,csv2", "b/4321/3,NF N ,csv2", "c/4321/4,00 Y 2-4,csv2"]


def test_a_result_is_written_as_its_type_and_starred_if_there_is_none(feedport):
    layout = fixed(
        formula("exp{3 / hdr{amount}}", length=5, implied_decimals=2),
        formula("${ref:equals('A'):ifElse('2026-02-01', ${ref})}", length=4, date_format="ddMM"),
    )
    assert lines(feedport, layout) == ["002000102", "*********", "00100****"]


def test_an_expression_in_a_header_knows_the_counts(feedport):
    header = [formula("${response.failures:gt(0):ifElse('PARTIAL', 'OK')} ${response.successes}/${response.rows}")]
    assert lines(feedport, delimited(column("status"), header_records=records(header))) == ["PARTIAL 2/3", *"YNY"]


def test_a_total_may_take_only_some_rows(feedport):
    credit = "${points:gt(0)}"
    footer = [
        column("sum", "points", when=credit),
        column("count", when=credit),
        column("sum", "amount", when="${ref:in('A', 'B')}", rows="successes"),
        column("count", when="${response.code:equals('NF')}"),
    ]
    assert lines(feedport, delimited(column("status"), footer_records=records(footer)))[-1] == "12,2,1.5,1"


def test_a_number_is_read_as_its_field_reads_it(feedport):
    footer = [column("sum", "amount", when="${amount:lt(0)}")]
    layout = delimited(formula("exp{hdr{amount} * 2}"), formula("${amount}"), footer_records=records(footer))
    amount = {"name": "amount", "type": "integer", "sign": "overpunch"}
    rows = "member,points,amount\n1001,5,7\n1001,5,12J\n"
    response = respond(feedport, layout, rows, amount, integration={"batch_rows": 1})
    assert response.decode().splitlines() == ["14,7", "-242,12J", "-121"]
