"""A member's profile, as enrolment and profile update take it."""

from datetime import date
from zoneinfo import ZoneInfo

import polars as pl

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


class Profile:
    """The part of the profile that a run's template fills."""

    def __init__(self, terms: Terms) -> None:
        self._terms, self.names = terms, [name for name in PROFILE if name in terms.filled]

    def as_stored(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Give dates as the text of their day, and words one spelling. Add `active`, and `born` for the rules."""
        stored = {
            "birthDate": self._birthday(pl.col("birthDate")).cast(pl.String),
            "enrolDate": self._day(pl.col("enrolDate")).cast(pl.String),
            "memberType": pl.col("memberType").str.to_titlecase(),
        }
        given = {name: value for name, value in stored.items() if name in self.names}
        return rows.with_columns(**given, born="birthDate", active=pl.col("status").str.to_lowercase() == "active")

    def rules(self) -> list[Rule]:
        day, message = pl.col("birthDate"), "Invalid birthDate"
        unclear = "The birth date has a time of day or another zone's offset, so it is unclear. Send the day alone."
        late = "The birth date is in the future. Correct it, and send its year in four digits."
        rules = [
            Rule(pl.col("born").is_not_null() & day.is_null(), "BR", message, unclear),
            Rule(day > today(self._terms).isoformat(), "BR", message, late),
        ]
        return rules if "birthDate" in self.names else []

    def store(self, rows: pl.DataFrame, books: Books) -> None:
        """No two rows have the same `member`."""
        if self.names:
            given = rows.filter(pl.any_horizontal(pl.col(self.names).is_not_null()))
            books.put(profiles, given.select(**{COLUMNS[name].name: name for name in self.names}, member_id="member"))

    def _day(self, instant: pl.Expr) -> pl.Expr:
        return instant.dt.convert_time_zone(self._terms.zone).dt.date()

    def _birthday(self, instant: pl.Expr) -> pl.Expr:
        """The day that starts at an instant, for the partner or else in UTC. Any other instant may mean two days."""
        day, before = self._day(instant), self._day(instant - pl.duration(microseconds=1))
        in_utc = pl.when(instant == instant.dt.truncate("1d")).then(instant.dt.date())
        return pl.when(day != before).then(day).otherwise(in_utc)
