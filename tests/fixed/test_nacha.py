import csv

import pytest

from tests.harness import ROOT, Feedport

EXAMPLE = ROOT / "examples/nacha"
PUBLIC = ROOT.parent / "shared/data/ach"


@pytest.fixture(scope="module")
def bank(tmp_path_factory):
    feedport = Feedport(tmp_path_factory.mktemp("nacha"))
    result = feedport("apply", EXAMPLE)
    assert result.status == 0, result.err
    return feedport


def totals(entries):
    """An entry is its code, routing number and cents."""
    debits = sum(cents for code, _, cents in entries if code % 10 >= 5)
    credits = sum(cents for code, _, cents in entries if code % 10 < 5)
    return f"{sum(routing for _, routing, _ in entries) % 10**10:010}{debits:012}{credits:012}"


def records(*batches):
    lines, every = ["101 000000001 000000002"], [entry for batch in batches for entry in batch]
    for batch in batches:
        lines += [
            "5200COMPANY A",
            *(f"6{code}{routing:08}0{'ACCOUNT':17}{cents:010}" for code, routing, cents in batch),
        ]
        lines.append(f"8200{len(batch):06}{totals(batch)}")
    return [*lines, f"9{len(batches):06}000001{len(every):08}{totals(every)}"]


def check(bank, lines):
    return bank("check", "nacha", bank.write("".join(line + "\n" for line in lines)))


def test_the_sample_gives_a_row_for_each_entry(bank):
    result = bank("check", "nacha", EXAMPLE / "samples/payments.ach")

    assert result.status == 0, result.err
    assert [(row["receiver"], row["amount"]) for row in result.lines] == [
        ("MEMBER A", "8.2"),
        ("MEMBER B", "1250"),
        ("MEMBER C", "99.99"),
    ]


def test_a_hash_that_outgrows_its_field_keeps_its_rightmost_digits(bank):
    lines = records([(22, 23138010, 100)] * 1250)
    assert 1250 * 23138010 == 28922512500
    assert lines[-1][21:31] == "8922512500"

    assert len(check(bank, lines).lines) == 1250
    assert "hash" in check(bank, [*lines[:-1], lines[-1].replace("8922512500", "2892251250")]).err


SOUND = records([(22, 11, 820), (27, 12, 5)], [(32, 13, 7)])


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (SOUND[1:], "fileHeader"),
        (SOUND[:-1], "fileControl"),
        ([*SOUND[:4], *SOUND[5:]], "line 5: a batch header"),
        ([*SOUND[:2], "705ADDENDA BEFORE ITS ENTRY", *SOUND[2:]], "addenda"),
        ([*SOUND[:2], "4UNKNOWN", *SOUND[2:]], "line 3"),
        ([*SOUND, SOUND[2]], "line 10"),
        (records([]), "line 3"),
        ([line.replace("622", "627") for line in SOUND], "debits"),
        ([line.replace("ACCOUNT          0000000820", "ACCOUNT          0000000819") for line in SOUND], "credits"),
    ],
)
def test_a_file_that_is_out_of_order_or_does_not_balance_is_refused(bank, lines, cause):
    result = check(bank, lines)

    assert result.status == 1
    assert cause in result.err


def standard_files():
    if not PUBLIC.exists():
        return []
    with (PUBLIC / "expected.csv").open() as table:
        return [pytest.param(row, id=row["file"]) for row in csv.DictReader(table) if row["layout"] == "standard"]


CAUSES = {
    "test__20110729A-invalid.ach": "field batches: the footer says 5",
    "test__bh-ed-ad-bh-ed-ad-ed-ad.ach": "line 4: a batch header",
    "test__iat-batchHeaderErr.ach": "line 4: a batch header",
    "test__iat-invalidEntryDetail.ach": "field credits",
    "test__invalid-two-micro-deposits.ach": "field debits",
    "test__nonascii-utf8.ach": "field entries",
    "test__nonascii.ach": "line 3: the text is not utf-8",
    "test__ppd-debit-fixedLengthInvalid.ach": "line 6: the last record",
    "test__return-no-batch-controls.ach": "line 4: a batch header",
    "test__return-no-file-header-control.ach": "no header",
}


@pytest.mark.parametrize("expected", standard_files())
def test_a_public_file_is_accepted_just_if_it_balances_and_is_in_order(bank, expected):
    result = bank("check", "nacha", PUBLIC / expected["file"])

    if (expected["class"], expected["record_order"]) == ("balanced", "ok"):
        assert (result.status, len(result.lines)) == (0, int(expected["entry_count"])), result.err
    else:
        assert result.status == 1
        assert CAUSES[expected["file"]] in result.err
