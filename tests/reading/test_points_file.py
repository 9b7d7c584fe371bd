"""How the 15-column points file is read and answered."""

import pytest

from tests.harness import COLUMNS, HEADER, example, row
from tests.reading.support import refusal

ANSWERS = ",success,errorCode,errorMessage\n"


def test_the_response_has_18_cells_with_input_and_message_quoted(feedport):
    content = f'\ufeff{HEADER}\r\n1001,,250,4321,"",,,,,,,,,,\r\n\r\n"999",,"-40","4321",,,,,,,,,,,\r\n'
    assert feedport.run("backend-points", feedport.write(content)).response == (
        f"{HEADER}{ANSWERS}"
        '"1001",,"250","4321",,,,,,,,,,,,Y,,\n'
        '"999",,"-40","4321",,,,,,,,,,,,N,NF,"Wallet Not Found"\n'
    )


@pytest.mark.parametrize("name", ["identiyValue", "identityValue"])
def test_either_spelling_of_the_second_name_is_taken_and_echoed(feedport, name):
    header = HEADER.replace("identityValue", name)
    result = feedport.run("backend-points", feedport.write(f"{header}\n{row(None, identityValue='CARD-1001')}\n"))
    assert result.response.startswith(header + ANSWERS)
    assert result.codes == ["Y"]


def test_the_names_in_another_order_refuse_the_file(feedport):
    header = ",".join([COLUMNS[1], COLUMNS[0], *COLUMNS[2:]])
    result = feedport.run("backend-points", feedport.write(f"{header}\n{row()}\n"))
    assert "line 1: column 1 of the header is 'identityValue', not walletId" in refusal(result)
    assert (result.report["status"], feedport.balances()["1001"]) == ("refused", 0)
    assert result.response.splitlines()[1].startswith("REJECTED,FR,")


@pytest.mark.parametrize("last", [b'"1001","open', b"1001,\xe9"])
def test_an_unreadable_last_line_posts_nothing(feedport, last):
    result = feedport.run("backend-points", feedport.write(f"{HEADER}\n{row()}\n".encode() + last))
    assert "line 3:" in refusal(result)
    assert feedport.balances()["1001"] == 0


@pytest.mark.parametrize(
    ("written", "value", "echo"),
    [
        (r'"a\"b"', 'a"b', r'"a\"b"'),
        ('"a""b"', 'a"b', r'"a\"b"'),
        (r'"a\\"', "a\\", r'"a\\"'),
        (r'"a\\\"b"', r"a\"b", r'"a\\\"b"'),
        (r'"C:\new"', r"C:\new", r'"C:\\new"'),
        (r"a\\b", r"a\\b", r'"a\\\\b"'),
        ('"a,\nb"', "a,\nb", '"a,\nb"'),
        ('" =1+1 "', "=1+1", '" =1+1 "'),
    ],
)
def test_escapes_are_read_and_written(feedport, written, value, echo):
    path = feedport.points_file(row(walletTransactionDescription="?").replace('"?"', written))
    assert feedport("check", "backend-points", path).report["walletTransactionDescription"] == value
    assert feedport.run("backend-points", path).response.endswith(f",{echo},,,,,Y,,\n")


def test_rows_may_mix_the_ways_to_name_a_wallet_and_a_scheme(feedport):
    by_reference = {"schemeId": None, "schemeReference": "POINTS"}
    rows = [row(None, identityValue="CARD-1002"), row("1003", **by_reference), row(identityValue="CARD-1001")]
    assert feedport.post(*rows, row(None, identityValue="CARD-1003", **by_reference)).codes == ["Y"] * 4
    assert feedport.balances() == {"1001": 10, "1002": 10, "1003": 20}


def test_the_echo_of_a_ragged_row_is_padded_or_cut_to_15(feedport):
    assert feedport.post("1001,,5", ",".join("abcdefghijklmnopq"), row()).response.splitlines()[1:] == [
        '"1001",,"5",,,,,,,,,,,,,N,BR,"Invalid Row"',
        ",".join(f'"{letter}"' for letter in "abcdefghijklmno") + ',N,BR,"Invalid Row"',
        row() + ",Y,,",
    ]


def test_the_first_bad_column_is_named(feedport):
    rows = [
        ("walletId", row(None, points="x")),
        *(("pointsValue", row(points=points, schemeId=None)) for points in (None, 0, "1.5", "x", "9" * 30)),
        ("schemeId", row(schemeId=None, walletTransactionDate="x")),
        ("walletTransactionDate", row("999", walletTransactionDate="x", walletTransactionMeta="x")),
        ("walletTransactionMeta", row(walletTransactionMeta="[]")),
        ("accountTransactionMeta", row(accountTransactionMeta='{"a":}')),
    ]
    answers = feedport.post(*(line for _, line in rows)).response.splitlines()[1:]
    assert answers == [f'{line},N,BR,"Invalid {column}"' for column, line in rows]


def test_type_and_state_have_defaults_that_are_not_echoed(feedport):
    path = feedport.points_file(row())
    line = feedport("check", "backend-points", path).report
    assert (line["walletTransactionType"], line["walletTransactionState"]) == ("ADJUSTMENT", "DEFAULT")
    assert feedport.run("backend-points", path).response.endswith(row() + ",Y,,\n")


def test_only_names_that_end_in_csv_are_picked_up(feedport):
    integration = example("integration", "backend-points")
    integration["input"]["stable_seconds"] = 0
    feedport.apply(integration)
    (inbound := feedport.home / "exchange/backend-points/inbound").mkdir(parents=True)
    for name in ("a.csv", "B 1.CSV", "c.txt", "d.csv.part"):
        (inbound / name).write_text(f"{HEADER}\n{row(reference=name)}\n")
    assert feedport("run", "backend-points").status == 0
    assert sorted(path.name for path in (inbound.parent / "outbound").iterdir()) == ["B 1.CSV", "a.csv"]
