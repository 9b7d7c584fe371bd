"""The fields of an activity, and the columns that the journal keeps them in."""

import polars as pl

from feedport.ledger.accounts import MOST_POINTS
from feedport.ledger.activity_types import NUMBERS
from feedport.ledger.naming import NAMING
from feedport.ledger.operations import OPERATION
from feedport.ledger.process import Check, Target
from feedport.values.zones import INSTANT

EXACT = pl.Decimal(38, 10)

NOT_ZERO = Check(lambda value: value == 0, "moves no points. Send a number other than zero.")
WHOLE_POINTS = (
    Check(lambda value: value != value.floor(), "is not a whole number of points. Send whole points."),
    Check(lambda value: ~value.is_between(-MOST_POINTS, MOST_POINTS), "is too many points. Check the amount."),
)
ITEM = {
    "sku": Target("The product's code."),
    "quantity": Target("How many, or how much.", NUMBERS, EXACT),
    "amount": Target("What the line cost.", NUMBERS, EXACT),
}
ITEMS = pl.List(pl.Struct({name: target.dtype for name, target in ITEM.items()}))

TARGETS = {
    **NAMING,
    "value": Target(
        "Points to add, or to take if negative. Whole and not zero.", NUMBERS, pl.Int64, (NOT_ZERO, *WHOLE_POINTS)
    ),
    "operation": Target("`accrual`, `redemption`, `refund` or `adjustment`, whose sign decides.", checks=(OPERATION,)),
    "schemeId": Target("The scheme's name."),
    "schemeReference": Target("The scheme's reference."),
    "externalId": Target("The partner's reference for the transaction.", is_detail=True),
    "originalExternalId": Target("The reference of the transaction that this one refunds."),
    "date": Target("When it happened. By default, the start of the run.", ("date",), INSTANT, is_detail=True),
    "type": Target("The kind of transaction. With no `operation`, the type `redemption` takes points."),
    "typeLabel": Target("In place of `type`, where the sign of `value` alone decides.", is_detail=True),
    "state": Target("The transaction's state.", is_detail=True),
    "location": Target("The store that it is booked to.", is_detail=True),
    "parentLocation": Target("The parent store that it is booked to.", is_detail=True),
    "reasonCode": Target("Ties the points to a budget.", is_detail=True),
    "subReasonCode": Target("Narrows the reason code.", is_detail=True),
    "amount": Target("The money that was spent.", NUMBERS, EXACT, is_detail=True),
    "currency": Target("The currency of that money.", is_detail=True),
    "lineItems": Target("What was bought.", ("array",), ITEMS, is_detail=True, items=ITEM),
    "description": Target("Free text.", is_detail=True),
    "meta": Target("Data about the transaction.", ("json", "string"), is_detail=True),
    "accountMeta": Target("Data about the entry.", ("json", "string"), is_detail=True),
}

IN_ENTRIES = {
    "state": "state",
    "location": "location",
    "parentLocation": "parent_location",
    "reasonCode": "reason_code",
}
# Even an empty column takes time to write, so the entries of a template that does not fill these lack them.
IN_ENTRIES_IF_FILLED = {
    "subReasonCode": "sub_reason_code",
    "amount": "amount",
    "currency": "currency",
    "lineItems": "line_items",
}
IN_NOTES = {"externalId": "reference", "description": "description", "meta": "meta", "accountMeta": "account_meta"}
