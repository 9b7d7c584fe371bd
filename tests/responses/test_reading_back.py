"""What a layout writes, a template of the same layout reads back, totals and all."""

import random
from decimal import Decimal

import pytest

from tests.reading.support import apply_purchases, cells, template
from tests.responses.support import AMOUNT, DAY, NOTE, answer, column, constant, records

LETTERS = "abZ09 ,;|\"'\\*éñß"
NUMBERS = [
    {"decimals": 2, "decimal_mark": ","},
    {"decimals": 2, "decimal_mark": ".", "sign": "trailing"},
    *(
        {"implied_decimals": 2, "sign": sign}
        for sign in (None, "leading", "trailing", "overpunch", "leading_overpunch")
    ),
]
FORMATS = [
    {"type": "fixed"},
    {"type": "fixed", "unit": "bytes"},
    {"type": "fixed", "unit": "bytes", "encoding": "gb18030"},
    {"type": "fixed", "encoding": "cp037", "line_ends": "none", "width": 100},
    {"type": "fixed", "encoding": "utf-16"},
    {"type": "delimited", "header": "none", "separator": "|", "encoding": "cp1252"},
    {"type": "delimited", "header": "by_name", "separator": ";"},
]


def draw_rows(rng):
    def note():
        return "".join(rng.choices(LETTERS, k=rng.randrange(9))).strip()

    def day():
        return f"20{rng.randrange(10, 40)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}T00:00:00Z"

    def amount():
        return Decimal(rng.randint(-(10**7), 10**7) // 10 ** rng.randrange(7)).scaleb(-2)

    return [(rng.choice(["1001", "1002", "987654321"]), amount(), day(), note()) for _ in range(rng.randint(1, 60))]


def draw_layout(rng):
    """For each record, pairs of a response's column and the field that reads it."""

    def pair(written, length, spelling=(), **read):
        return written | {"length": length, **dict(spelling)}, dict(spelling) | read

    def amount(written, **read):
        return pair(written, 14, rng.choice(NUMBERS), type="number", **read)

    date = {"date_format": rng.choice(["yyyyMMdd", "dd MMM yyyy", "yyDDD", "M/d/yyyy HH:mm"])}
    posted = "${status:equals('Y')}"
    totals = [
        pair(column("count"), 3, type="integer", total={"count": ["body"]}),
        pair(column("records"), 3, type="integer", total={"count": ["all"]}),
        pair(column("count", rows="successes"), 3, type="integer", total={"count": ["body"], "when": posted}),
        amount(column("sum", "amount"), total={"sum": "amount"}),
        amount(column("sum", "amount", rows="successes"), total={"sum": "amount", "when": posted}),
    ]
    hashed = {"sum": "member", "truncate": True, "digits": 6}
    body = [
        pair(column("cell", "member", pad=rng.choice("0 ")), 9, name="member", type="integer"),
        amount(column("value", "amount"), name="amount"),
        pair(column("value", "day"), 16, date, name="day", type="date"),
        pair(column("cell", "note", align=rng.choice(["left", "right"])), 32, name="note"),
        pair(column("status"), 1, name="status"),
    ]
    body[0][0]["type"] = "integer"
    return {
        "H": rng.sample(totals, 2),
        "D": body,
        "T": [*rng.sample(totals, 4), pair(column("sum", "member", truncate=True), 6, type="integer", total=hashed)],
    }


def response_of(layout, format, rng):
    columns = {tag: [constant(tag), *(written for written, _ in pairs)] for tag, pairs in layout.items()}
    columns["D"][0]["name"] = "tag"
    response = {
        "header_records": records(columns["H"]),
        "columns": columns["D"],
        "footer_records": records(columns["T"]),
    }
    response |= {"format": format["type"], "line_end": format.get("line_ends") or rng.choice(["lf", "crlf"])}
    response |= {name: format[name] for name in ("unit", "encoding", "separator") if name in format}
    return response | {"record_length": format.get("width"), "column_names": format.get("header") == "by_name"}


def template_of(layout, format):
    def fields(tag):
        start, made = 1, []
        for n, (written, read) in enumerate([({"length": 1}, {"name": "tag"}), *layout[tag]]):
            place = {"start": start, "length": written["length"]} if format["type"] == "fixed" else {}
            made.append({"name": f"f{n}", **read, **place})
            start += written["length"]
        return made

    roles = {"H": "header", "T": "footer"}
    kinds = [{"name": tag, "role": role, "match": {"text": tag}, "fields": fields(tag)} for tag, role in roles.items()]
    return template(*fields("D"), name="back", **format) | {"records": kinds}


@pytest.mark.parametrize("seed", range(len(FORMATS)))
def test_what_a_layout_writes_it_reads_back(feedport, seed):
    rng, format = random.Random(seed), FORMATS[seed % len(FORMATS)]
    rows, layout = draw_rows(rng), draw_layout(rng)
    response = response_of(layout, format, rng)
    apply_purchases(feedport, AMOUNT, DAY, NOTE, response=response, integration={"batch_rows": 25})
    feedport.apply(template_of(layout, format))
    lines = (
        f'{member},1,{amount},{day},"{note.replace(chr(34), 2 * chr(34))}"\n' for member, amount, day, note in rows
    )

    written = answer(feedport, "member,points,amount,day,note\n" + "".join(lines))

    read = cells(feedport("check", "back", feedport.write(written)))
    assert [(str(member), Decimal(amount), day, note) for _, member, amount, day, note, _ in read] == rows
    assert [status for *_, status in read] == ["N" if member == "987654321" else "Y" for member, *_ in rows]
    if format.get("line_ends") != "none":
        records_written = written.decode(encoding := format.get("encoding", "utf-8")).split("\n")
        del records_written[-3]
        assert feedport("check", "back", feedport.write("\n".join(records_written).encode(encoding))).status == 1
