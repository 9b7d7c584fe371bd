"""Checking custom activities' attributes against their types, and spelling them one way."""

from collections.abc import Iterator

import polars as pl

from feedport.core.frames import nulls, spread
from feedport.core.rules import masked, shown
from feedport.ledger.activity_targets import EXACT
from feedport.ledger.activity_types import NUMBERS, Attribute
from feedport.ledger.open_targets import given_attributes, json_object, json_string
from feedport.ledger.terms import Terms
from feedport.values import parse_as, plain_number
from feedport.values.patterns import whole
from feedport.values.readers import Fault, first_fault

READ = pl.Schema({"attributes": pl.String(), "attribute_fault": pl.String()})


def read_attributes(rows: pl.DataFrame, terms: Terms) -> pl.DataFrame:
    """For each row, `attributes` as a JSON object in order of name, and the `attribute_fault` that rejects it."""
    given = given_attributes(rows)
    declared = rows.select("type").with_row_index().filter(pl.col("type").is_in(list(terms.activity_types)))
    read, positions = [READ.to_frame()], [declared["index"].clear()]
    for (name,), some in declared.partition_by("type", as_dict=True).items():
        texts = {column.name: column.gather(some["index"]) for column in given}
        read.append(_of_type(name, texts, some.height, terms))
        positions.append(some["index"])
    return spread(pl.concat(read), pl.concat(positions), rows.height)


def _of_type(name: str, texts: dict[str, pl.Series], count: int, terms: Terms) -> pl.DataFrame:
    members: dict[str, pl.Expr] = {}
    faults: list[Fault] = []
    for attribute in sorted(terms.activity_types[name].attributes, key=lambda attribute: attribute.name):
        text, target = texts.pop(attribute.name, nulls(count, pl.String)), f"attributes.{attribute.name}"
        if attribute.required:
            faults.append(
                (pl.lit(text.is_null()), f"The type {name} needs the attribute {attribute.name}. Fill it in.")
            )
        if text.count():
            # A field that is a number has read the partner's spelling already.
            parsed = parse_as(attribute.type, text, terms.zone, "." if terms.filled.get(target) in NUMBERS else None)
            start = (
                pl.lit(f"Attribute {attribute.name}:"),
                (masked if target in terms.sensitive else shown)(pl.lit(text)),
            )
            for fails, why in _checks(attribute, pl.lit(parsed.values), parsed.why):
                faults.append(
                    (fails, pl.concat_str(*start, pl.lit(why) if isinstance(why, str) else why, separator=" "))
                )
            members[attribute.name] = _json(attribute, parsed.values)
    for stray, text in texts.items():
        reason = f"The type {name} has no attribute {stray}. Leave it empty, or have it declared."
        faults.append((pl.lit(text.is_not_null()), reason))
    # A reason takes long to make, and most rules reject nothing.
    faults = [(fails, reason) for fails, reason in faults if pl.select(fails.any()).item()]
    rows = nulls(count, pl.String).to_frame("attributes")
    return rows.with_columns(attributes=json_object(members), attribute_fault=first_fault(faults))


def _checks(attribute: Attribute, value: pl.Expr, why: pl.Series | None) -> Iterator[Fault]:
    if why is not None:
        yield pl.lit(why).is_not_null(), pl.lit(why)
    if attribute.allowed:
        listed = ", ".join(attribute.allowed[:20]) + (", ..." if attribute.allowed[20:] else "")
        yield ~value.is_in(attribute.choices().implode()), f"is not allowed. Send one of: {listed}."
    if attribute.pattern is not None:
        why_not = f"does not match the pattern {attribute.pattern}. Send a value that does."
        yield ~value.str.contains(whole(attribute.pattern)), why_not
    if attribute.minimum is not None:
        yield value.cast(EXACT) < pl.lit(attribute.minimum, EXACT), f"is too low. Send at least {attribute.minimum}."
    if attribute.maximum is not None:
        yield value.cast(EXACT) > pl.lit(attribute.maximum, EXACT), f"is too high. Send at most {attribute.maximum}."


def _json(attribute: Attribute, values: pl.Series) -> pl.Expr:
    value = pl.lit(values)
    match attribute.type:
        case "string":
            return json_string(value)
        case "number":
            return plain_number(value)
        case "date":
            return value.dt.to_string('"%Y-%m-%dT%H:%M:%S%.fZ"')
        case _:
            return value.cast(pl.String)
