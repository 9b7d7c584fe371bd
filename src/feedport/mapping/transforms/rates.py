"""An amount times the rate that held on a date."""

from collections.abc import Iterator, Mapping
from datetime import date
from decimal import Decimal
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

import polars as pl
from pydantic import BeforeValidator, Field, model_validator

from feedport.core.errors import Fault
from feedport.core.settings import Settings
from feedport.mapping.transforms.base import NUMBERS, Context, Inputs, Step, Transform, of_other_types
from feedport.mapping.transforms.rounding import ROUNDING, Rounding, rounding_faults
from feedport.values import Parsed
from feedport.values.readers import keep, merge, refused

if TYPE_CHECKING:
    from feedport.mapping.fields import InputField

# Each key has a stretch of this many days on one line, so that one search finds a row's period.
STRETCH = 1 << 24
EPOCH = date(1970, 1, 1)


def _day(text: Any) -> Any:
    # Pydantic would take digits alone for seconds since 1970.
    try:
        return date.fromisoformat(text) if isinstance(text, str) else text
    except ValueError:
        raise ValueError("this is not a day. Write it as 2026-03-01") from None


Day = Annotated[date, BeforeValidator(_day)]


class Period(Settings):
    """The rate on some days, in the partner's time zone."""

    first_day: Day | None = Field(None, description="By default, it has always held.")
    last_day: Day | None = Field(None, description="By default, it holds until the next period of its `key` starts.")
    key: str | None = Field(None, min_length=1, description="The value of `by` that it is for, in any letter case.")
    rate: Decimal = Field(max_digits=18, decimal_places=10, description="What `per` units of the amount give.")
    per: Decimal = Field(Decimal(1), gt=0, max_digits=18, decimal_places=10, description="See `rate`.")

    @model_validator(mode="after")
    def _has_days(self) -> Self:
        if self.first > self.last:
            raise ValueError("the period ends before it starts. Correct its days")
        return self

    @property
    def first(self) -> int:
        return ((self.first_day or date.min) - EPOCH).days

    @property
    def last(self) -> int:
        return ((self.last_day or date.max) - EPOCH).days


class RatesTransform(Transform):
    """Multiplies an amount by the rate of a date. A row whose date is missing or in no period fails."""

    takes: ClassVar[str] = "number"
    gives: ClassVar[tuple[str, ...]] = NUMBERS

    type: Literal["rates"] = "rates"
    amount: str | None = Field(None, description="The field that has the amount. By default, this field's cell.")
    date: str = Field(description="The field that has the activity's date.")
    by: str | None = Field(
        None, description="A field, such as a tier. Periods with no `key` are for all its other rows."
    )
    periods: list[Period] = Field(min_length=1, max_length=10_000, description="In any order.")
    rounding: Rounding = Field(description=ROUNDING)

    @model_validator(mode="after")
    def _has_one_rate_a_day(self) -> Self:
        if (self.by is not None) != any(period.key for period in self.periods):
            raise ValueError("`by` names the field that holds the periods' `key`. Give both or neither")
        for (key, early), (next_key, late) in pairwise(self._sorted()):
            if key == next_key and (early.first == late.first or (early.last_day and early.last >= late.first)):
                of = f" of the key {late.key}" if key else ""
                raise ValueError(f"two periods{of} overlap on {late.first_day or 'their first day'}. Keep them apart")
        return self

    def reads(self, own: str) -> list[str]:
        return [self.amount or own, self.date, *([self.by] if self.by else [])]

    def faults(self, field: "InputField", types: Mapping[str, str]) -> Iterator[Fault]:
        yield from of_other_types(types, [self.amount or field.name], NUMBERS)
        yield from of_other_types(types, [self.date], ("date",))
        yield from rounding_faults(field, self.rounding)

    def step(self, field: "InputField", context: Context) -> Step:
        from feedport.mapping.transforms.fractions import Fractions

        periods = self._sorted()
        calendar = _Calendar(periods)
        rates = Fractions.constants([p.rate for _, p in periods]) / Fractions.constants([p.per for _, p in periods])
        undated = f"there is no date to find the rate by. Fill in {self.date}."
        unrated = "the template has no rate for this row's date. Check the row, or have a rate added."

        def apply(inputs: Inputs, count: int) -> Parsed:
            amounts, dates = inputs[self.amount or field.name].values, inputs[self.date].values
            days = dates.dt.convert_time_zone(context.zone).dt.date().to_physical().cast(pl.Int64)
            found, given = calendar.find(days, inputs[self.by].text() if self.by else None), amounts.is_not_null()
            lacking = merge(refused(given & dates.is_null(), undated), refused(given & found.is_null(), unrated))
            product = Fractions.of(amounts) * rates.gather(found)
            result = product.as_type_of(field, self.rounding, given & found.is_not_null())
            return Parsed(result.values, merge(result, lacking).why)

        return apply

    def _sorted(self) -> list[tuple[str, Period]]:
        keys = _folded(pl.Series([period.key or "" for period in self.periods]))
        return sorted(zip(keys, self.periods, strict=True), key=lambda pair: (pair[0], pair[1].first))


class _Calendar:
    def __init__(self, periods: list[tuple[str, Period]]) -> None:
        self._stretches = {key: n * STRETCH for n, key in enumerate(dict.fromkeys(["", *(key for key, _ in periods)]))}
        self._firsts = pl.Series([self._stretches[key] + period.first for key, period in periods])
        self._lasts = pl.Series([self._stretches[key] + period.last for key, period in periods])

    def find(self, days: pl.Series, keys: pl.Series | None) -> pl.Series:
        """Each row's period: one of its own key, or else one with no key."""
        if keys is None:
            return self._find(days)
        stretches = _folded(keys).replace_strict(self._stretches, default=0, return_dtype=pl.Int64)
        return self._find(days + stretches).fill_null(self._find(days))

    def _find(self, days: pl.Series) -> pl.Series:
        """The last period that has started, unless it has ended."""
        latest = self._firsts.search_sorted(days, side="right").cast(pl.Int64) - 1
        return keep(latest, ((latest >= 0) & (days <= self._lasts.gather(latest))).fill_null(False))


def _folded(keys: pl.Series) -> pl.Series:
    return keys.str.strip_chars().str.to_lowercase()
