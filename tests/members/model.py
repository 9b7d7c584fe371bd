"""The member processes, a row at a time, in the plainest way."""

from dataclasses import dataclass, field

MATCHED = [("email",), ("firstName", "lastName")]
PROFILE = ("firstName", "lastName", "email")


@dataclass(eq=False)
class Person:
    ids: list
    identity: str
    status: str
    profile: dict
    primary: str
    schemes: set = field(default_factory=set)
    segments: set = field(default_factory=set)
    preferences: dict = field(default_factory=dict)


class Model:
    def __init__(self):
        self.people, self.keys = [], {}

    def run(self, process, rows):
        """A row with a `reference` is keyed by it. Other rows must not have come in an earlier file."""
        return " ".join(self._answer(process, row) for row in rows)

    def _answer(self, process, row):
        person = None if process == "enrolment" else self._named(row)
        key = process, row.get("reference") or object()
        content = {name: value for name, value in row.items() if name not in ("loyaltyId", "identity")}, person
        if process in ("enrolment", "loyalty_id"):
            content = row
        elif isinstance(person, str):
            return person
        if key in self.keys:
            return "DR" if self.keys[key] == content else "RC"
        refusal = person if isinstance(person, str) else getattr(self, process)(row, person)
        if not refusal:
            self.keys[key] = content
        return refusal or "Y"

    def _by_id(self, name):
        return next((person for person in self.people if name in person.ids), None)

    def _by_identity(self, name):
        return next((person for person in self.people if name and name in (person.identity, *person.ids[1:])), None)

    def _named(self, row):
        ways = (row["loyaltyId"], self._by_id), (row["identity"], self._by_identity)
        found = {find(name) for name, find in ways if name}
        return "NF" if None in found else "BR" if len(found) > 1 else found.pop()

    def enrolment(self, row, _):
        person, owner = self._by_id(row["loyaltyId"]), self._by_identity(row["identity"])
        if row["identity"] and owner is not person:
            return "DM"
        if person and (not row["schemeId"] or row["schemeId"] in person.schemes):
            return "DM"
        if not person:
            if any(_equal(row, other.profile, names) for other in self.people for names in MATCHED):
                return "DM"
            profile = {name: row[name] for name in PROFILE if row[name]}
            self.people.append(
                person := Person([row["loyaltyId"]], row["identity"], "active", profile, row["loyaltyId"])
            )
        person.schemes |= {row["schemeId"]} - {""}
        return None

    def profile_update(self, row, person):
        person.profile |= {name: row[name] for name in PROFILE if row[name]}
        person.status = row["status"] or person.status

    def segments(self, row, person):
        (person.segments.discard if row["action"] == "remove" else person.segments.add)(row["segment"])

    def preferences(self, row, person):
        if row["name"] in person.preferences:
            return "DR" if person.preferences[row["name"]] == row["value"] else "RC"
        person.preferences[row["name"]] = row["value"]
        return None

    def loyalty_id(self, row, person):
        new = row["newLoyaltyId"]
        if self._by_id(new) or self._by_identity(new) not in (None, person):
            return "DM"
        person.ids.append(new)
        person.primary = new if row["primary"] == "true" else person.primary
        return None


def _equal(row, profile, names):
    return all(row[name] and row[name].casefold() == profile.get(name, "").casefold() for name in names)
