"""The ledger, a row at a time."""

from collections import Counter
from dataclasses import dataclass, field

from tests.posting.support import MOST

OVERDRAFT = {"4321": False, "77": True}


@dataclass
class Ledger:
    active: dict = field(default_factory=dict)  # by member
    owners: dict = field(default_factory=dict)  # by identity
    balances: dict = field(default_factory=dict)  # by member and scheme
    posted: dict = field(default_factory=dict)  # content, file and line, by key

    def run(self, process, name, rows, keyed):
        """Give each row's code, and the file and line that it repeats. A row's last value is its reference."""
        counts, outcomes = Counter(), []
        for line, row in enumerate(rows, 2):
            counts[row] += 1
            key = (process, row[-1]) if keyed else (process, row, counts[row])
            outcomes.append(getattr(self, process)(key, (name, line), *row[:-1]))
        return outcomes

    def activity(self, key, place, member, identity, scheme, points):
        if not (member or identity) or not 0 < abs(points) <= MOST:
            return "BR", None
        if (member and member not in self.active) or (identity and identity not in self.owners):
            return "NF", None
        if scheme not in OVERDRAFT:
            return "NF", None
        if member and identity and self.owners[identity] != member:
            return "BR", None
        account = (member or self.owners[identity], scheme)
        if account not in self.balances:
            return "NF", None
        if key in self.posted:
            return self._repeat(key, (account, points))
        if not self.active[account[0]]:
            return "WI", None
        after = self.balances[account] + points
        if after < 0 and not OVERDRAFT[scheme]:
            return "IB", None
        if abs(after) > MOST:
            return "BR", None
        self.balances[account], self.posted[key] = after, ((account, points), place)
        return "Y", None

    def enrolment(self, key, place, member, identity, scheme, status):
        content = (member, identity, scheme, status != "inactive")
        if not member or scheme not in OVERDRAFT:
            return "NF" if member else "BR", None
        if key in self.posted:
            return self._repeat(key, content)
        owner = member if member in self.active else None
        if (member, scheme) in self.balances or (identity and self.owners.get(identity) != owner):
            return "DM", None
        self.active.setdefault(member, status != "inactive")
        self.owners[identity], self.balances[member, scheme], self.posted[key] = member, 0, (content, place)
        return "Y", None

    def _repeat(self, key, content):
        first_content, place = self.posted[key]
        return "DR" if content == first_content else "RC", place
