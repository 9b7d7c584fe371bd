"""A member's profile, as enrolment and profile update take it."""

from datetime import date
from zoneinfo import ZoneInfo

import polars as pl

from feedport.core.frames import filled
from feedport.core.rules import Rule
from feedport.db.schema import profiles
from feedport.ledger.books import Books
from feedport.ledger.process import Check, Target
from feedport.ledger.terms import Terms
from feedport.ledger.texts import TEXT_CHECKS, one_of
from feedport.values.zones import INSTANT

# Whatever changes the profile of a member who exists raises this counter.
PROFILES = "profiles"

EMAIL = Check(
    lambda email: ~email.str.contains(r"^[^@\s]+@[^@\s]+\.[^@\s]+$"),
    "is not an email address. Send one such as name@example.com, or none.",
)


def _text(description: str, *checks: Check) -> Target:
    return Target(description, checks=(*TEXT_CHECKS, *checks))


# In the order of the table's columns.
PROFILE = {
    "firstName": _text("The given name."),
    "lastName": _text("The family name."),
    "email": _text("The email address.", EMAIL),
    "phone": _text("The phone number, as written."),
    "gender": _text("The gender, as written."),
    "birthDate": Target("The day of birth.", ("date",), INSTANT),
    "address": _text("The street address. It may have several lines."),
    "city": _text("The town or city."),
    "state": _text("The state or region."),
    "country": _text("The country, as written."),
    "zipCode": _text("The postal code."),
    "enrolDate": Target("The day that the member joined. By default, the day of the enrolment.", ("date",), INSTANT),
    "memberType": Target("`Individual`, the default, or `Group`.", checks=one_of("member type", "Individual", "Group")),
    "programme": _text("The part of the programme that the member joined."),
}
STATUS = {"status": Target("`active`, the default, or `inactive`.", checks=one_of("status", "active", "inactive"))}
COLUMNS = dict(zip(PROFILE, list(profiles.columns)[1:], strict=True))
USUAL_TYPE = "Individual"


def today(terms: Terms) -> date:
    return terms.started_at.astimezone(ZoneInfo(terms.zone)).date()


def as_stored(rows: pl.DataFrame, zone: str) -> pl.DataFrame:
    """Give dates as the text of their day, and words one spelling. Add `active`, and `no_day` for `birth_rules`."""
    birth = pl.col("birthDate")
    day = _day(birth, zone)
    # A birthday written as midnight in UTC means that day wherever the partner is.
    in_utc = pl.when(birth == birth.dt.truncate("1d")).then(birth.dt.date())
    birthday = pl.when(day != _day(birth - pl.duration(microseconds=1), zone)).then(day).otherwise(in_utc)
    return rows.with_columns(
        birthDate=birthday.cast(pl.String),
        no_day=birth.is_not_null() & birthday.is_null(),
        enrolDate=_day(pl.col("enrolDate"), zone).cast(pl.String),
        memberType=pl.col("memberType").str.to_titlecase(),
        active=pl.col("status").str.to_lowercase() == "active",
    )


def birth_rules(terms: Terms) -> list[Rule]:
    unclear = "The birth date has a time of day or another zone's offset, so its day is unclear. Send the date alone."
    late = "The birth date is in the future. Correct it, and send its year in four digits."
    return [
        Rule(pl.col("no_day"), "BR", "Invalid birthDate", unclear),
        Rule(pl.col("birthDate") > today(terms).isoformat(), "BR", "Invalid birthDate", late),
    ]


def has_profile(rows: pl.DataFrame) -> bool:
    return any(rows[name].count() for name in PROFILE)


def store_profiles(rows: pl.DataFrame, books: Books) -> None:
    """Each row is of another `member`."""
    if has_profile(rows):
        given = [column.alias(COLUMNS[column.name].name) for column in filled(rows.select(*PROFILE))]
        says_something = pl.any_horizontal(column.is_not_null() for column in given)
        books.put(profiles, rows.select(*given, member_id="member").filter(says_something))


def _day(instant: pl.Expr, zone: str) -> pl.Expr:
    return instant.dt.convert_time_zone(zone).dt.date()
