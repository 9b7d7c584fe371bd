import pytest

from tests.gate.support import TEMPLATE, check, integration, lines, record, send, template, whole
from tests.workbooks.support import workbook

RECORDS = {"H": "H,1", "B": "B,1001", "D": "D,a,0", "C": "C,1", "T": "T,1,0", "?": "X,a,0"}


def of(tags):
    return lines(*(RECORDS[tag] for tag in tags))


@pytest.mark.parametrize(
    ("tags", "message"),
    [
        ("BDCT", "the file has no header (header)"),
        ("HDCT", "line 2: a row may not follow a header (header)"),
        ("HBDT", "line 4: a footer (trailer) may not follow a row"),
        ("HBCT", "line 3: a batch footer (control) may not follow a batch header (batch)"),
        ("HBDCDT", "line 5: a row may not follow a batch footer (control)"),
        ("HBDCTD", "line 6: a row may not follow a footer (trailer)"),
        ("HBDCTHBDCT", "line 6: a header (header) may not follow a footer (trailer)"),
        ("HHBDCT", "line 2: this is a second header record"),
    ],
)
def test_records_out_of_order_refuse_the_file_even_where_others_are_held(feedport, tags, message):
    feedport.apply(template(), integration(failed_gate="hold"))

    result = send(feedport, of(tags))

    assert result.report["status"] == "refused"
    assert message in result.err


def test_a_batch_may_be_empty_where_the_template_says_so(feedport):
    record(document := template(), "batch")["may_be_empty"] = True
    feedport.apply(document)

    assert check(feedport, lines("H,1", "B,1", "C,0", "T,0,0")).status == 0


def test_a_bad_value_in_a_header_refuses_the_file(feedport):
    feedport.apply(template())

    result = check(feedport, whole("4x"))

    assert result.status == 1
    assert 'line 1: the header (header) cannot be read. Field number: "4x"' in result.err


def test_a_record_of_no_type_is_a_failed_row(feedport):
    feedport.apply(template(), integration())

    result = send(feedport, lines("H,1", "B,1001", "D,a,5", "X,b,7", "C,1", "T,1,5"))

    assert (result.report["posted"], result.report["rejected"]) == (1, 1)


def test_a_record_of_no_type_refuses_the_file_if_the_template_says_so(feedport):
    feedport.apply(template(unknown_records="refuse"))

    assert "line 4: the record is of none of the template's types" in check(feedport, of("HBD?CT")).err


def test_rows_below_a_damaged_batch_header_never_take_the_values_of_the_one_before(feedport):
    document = template()
    document["records"].remove(record(document, "control"))
    feedport.apply(document, integration())

    result = send(feedport, lines("H,1", "B,1001", "D,a,5", "8,1002", "D,b,7", "T,2,12"))

    assert result.report["status"] == "refused"


def test_rows_take_values_from_the_name_the_header_their_batch_and_the_footer(feedport):
    sourced = [
        {"name": name.replace(".", "_"), "source": name} for name in ("header.number", "trailer.points", "record")
    ]
    feedport.apply(TEMPLATE | {"fields": TEMPLATE["fields"] + sourced})
    text = lines("H,41", "B,1001", "D,a,1", "C,1", "B,1002", "D,b,2", "C,1", "T,2,3")

    rows = check(feedport, text, "--name", "shop_20260131.csv").lines

    assert [
        (row["member"], row["day"], row["header_number"], row["trailer_points"], row["record"]) for row in rows
    ] == [(member, "2026-01-31T00:00:00Z", "41", "3", "body") for member in ("1001", "1002")]


def test_a_key_may_hold_a_headers_value(feedport):
    document = template()
    document["fields"].append({"name": "number", "source": "header.number", "unique_key": True})
    feedport.apply(document, integration())

    posted = [send(feedport, lines(f"H,{n}", "B,1001", "D,a,5", "C,1", "T,1,5")).report["posted"] for n in (1, 2, "02")]

    assert posted == [1, 1, 0]


def test_a_row_in_another_layout_fills_the_same_fields(feedport):
    fields = [{"name": name} for name in ("tag", "points", "_note", "reference")]
    document = template()
    document["records"].append({"name": "bonus", "role": "body", "match": {"text": "X"}, "fields": fields})
    feedport.apply(document, integration())

    result = send(feedport, lines("H,1", "B,1001", "D,a,5", "X,7,hello,b", "C,2", "T,2,12"))

    assert result.report["posted"] == 2
    assert feedport.balances()["1001"] == 12


@pytest.mark.parametrize(
    ("rule", "statuses"),
    [
        ("accept", ["completed", "completed"]),
        ("accept_header", ["refused", "completed"]),
        ("refuse", ["refused", "refused"]),
    ],
)
def test_k25_a_header_and_a_footer_alone_are_a_file_without_rows(feedport, rule, statuses):
    feedport.apply(template(sequence={"source": "header.number"}), integration(empty_file=rule))

    assert [send(feedport, text).report["status"] for text in ("", "H,1\nT,0,0\n")] == statuses


def changed(name, /, **changes):
    record(document := template(), name).update(changes)
    return document


def stating(**field):
    return changed("trailer", fields=[{"name": "n", "type": "integer", **field}])


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (changed("control", name="trailer"), "the name trailer of a record is taken"),
        (changed("control", name="body"), "the name body of a record is taken"),
        (changed("control", role="detail"), "only a header or a footer states a `total`"),
        (changed("trailer", match={"line": "last"}, fields=[]), "cut short would pass for it"),
        (changed("control", role="body", fields=[{"name": "pints"}]), "gives no field of the template a place"),
        (stating(total={"count": ["row"]}), "there is no record row to count"),
        (stating(total={"sum": "pints"}), "pints is no field that can be added up"),
        (stating(total={"sum": "points", "truncate": True}), "no length to truncate to"),
        (stating(total={"sum": "points", "when": "${pints:gt(1)}"}), "pints"),
        (stating(total={"sum": "points"}, type="string"), "a total is a number"),
        (stating(unique_key=True), "source: trailer.n"),
        (template(sequence={"source": "batch.member"}), "batch.member is no value of the file"),
        (template(fields=TEMPLATE["fields"]), "filename.day"),
        (changed("control", name="response"), "the name response of a record is taken"),
        (changed("control", match={"text": "D"}), "the record control and the rows have the same `match`"),
        (stating(type="date") | {"sequence": {"source": "trailer.n"}}, "trailer.n is not a whole number"),
        (changed("batch", fields=[{"name": "member", "sensitive": True}]), "field member takes batch.member, which is"),
    ],
)
def test_records_that_make_no_sense_are_not_published(feedport, document, message):
    result = feedport.try_apply(document)

    assert result.status == 1
    assert message in result.err


def test_files_that_set_values_are_told_apart_by_what_their_names_give(feedport):
    fields = [
        {"name": "member", "target": "loyaltyId"},
        {"name": "tier", "target": "segment", "source": "filename.tier"},
    ]
    changes = {
        "process": "segments",
        "fields": fields,
        "file_name": r"(?P<tier>[a-z]+)\d*",
        "records": [],
        "match": None,
    }
    feedport.apply(template(**changes), integration())

    assert [send(feedport, "1001\n", name).report["posted"] for name in ("gold", "vip", "gold2")] == [1, 1, 0]


@pytest.mark.parametrize("text", [whole().replace(",", ";"), whole().lower(), "hello\n"])
def test_a_file_in_which_no_record_is_known_is_refused_for_lack_of_its_header(feedport, text):
    feedport.apply(template(), integration())

    for result in (send(feedport, text), check(feedport, text)):
        assert result.status == 1
        assert "the file has no header (header); line 1 is of none of the template's types" in result.err


def test_a_fault_of_order_names_the_damaged_record_above_it(feedport):
    feedport.apply(template())

    assert "may not follow a header (header); line 2 is of none" in check(feedport, of("H?DCT?")).err
    assert "has no footer (trailer); line 5 is of none" in check(feedport, of("HBDC?")).err


def test_a_damaged_header_that_may_be_absent_does_not_leave_rows_to_their_defaults(feedport):
    document = changed("header", required=False)
    document["fields"][-1] = {"name": "scheme", "target": "schemeId", "source": "header.number", "default": "4321"}
    feedport.apply(document, integration())

    assert send(feedport, of("?BDCT")).report["status"] == "refused"
    assert send(feedport, of("BDCT")).report["status"] == "completed"


def test_rows_that_take_an_unclosed_batchs_values_must_be_told_from_its_header(feedport):
    document = template(match=None)
    feedport.apply(document)
    document["records"].remove(record(document, "control"))

    assert "a damaged batch header would pass for a row" in feedport.try_apply(document).err


@pytest.mark.parametrize("changes", [{"fields": []}, {"required": False}, {"role": "filler", "fields": []}])
def test_a_first_line_that_nothing_tells_from_a_row_is_not_published(feedport, changes):
    result = feedport.try_apply(changed("header", match={"line": "first"}, **changes))

    assert "the first row of a file that lacks it would pass for it" in result.err


def test_reprocessing_never_takes_other_rows_for_those_that_posted_under_their_numbers(feedport):
    fields = [{"name": "member", "target": "loyaltyId"}, *template()["fields"][1:3], template()["fields"][-1]]
    document = template(fields=fields, records=[], match=None)
    text = workbook(sheets={name: [["member", "reference", "points"], ["1001", name, 5]] for name in "ab"})
    feedport.apply(document | {"format": {"type": "excel", "sheet": "a"}}, integration())
    run = send(feedport, text).report["run"]
    feedport.apply(document | {"format": {"type": "excel", "sheet": "b"}})

    again = feedport("runs", "reprocess", run, "--yes", "--json")

    assert (again.report["status"], again.report["posted"]) == ("refused", 0)
    assert "under another name" in again.err
    assert send(feedport, text).report["posted"] == 1
