"""The bare csv and `executemany` loop that a team would write for each member process, into Feedport's own tables.

    python member_loops.py JOB DATABASE FILE

It commits once, synced to disk. It checks no value, keeps no key, answers no row, and cannot resume.
"""

import csv
import json
import sqlite3
import sys
from itertools import islice
from pathlib import Path

PROFILE = ["first_name", "last_name", "email", "phone", "birth_date", "city", "country"]
MEMBER = "from members where loyalty_id = ?1"


def enrolment(db: sqlite3.Connection, rows: list[list[str]], seen: set[object]) -> None:
    """The members that it starts with have no profiles, so it matches only within the file."""
    ((last,),), new = db.execute("select max(id) from members"), []
    ((scheme,),) = db.execute("select id * 1000000000000 from items where kind = 'scheme'")
    for row in rows:
        marks = hash(row[4].casefold()), hash((row[2].casefold(), row[3].casefold(), row[6]))
        if seen.isdisjoint(marks):
            seen.update(marks)
            new.append((last := last + 1, *row))
    db.executemany("insert into members values (?, ?, 1, date())", (row[:2] for row in new))
    db.executemany("insert into identities values (?, ?)", ((row[2], row[0]) for row in new))
    db.executemany("insert into accounts values (?, 0)", ((scheme + row[0],) for row in new))
    insert = f"insert into profiles (member_id, {', '.join(PROFILE)}) values (?{', ?' * len(PROFILE)})"
    db.executemany(insert, ((row[0], *row[3:]) for row in new))


def profile_update(db: sqlite3.Connection, rows: list[list[str]], _: set[object]) -> None:
    names = ["email", "phone", "city"]
    given = ", ".join(f"nullif(?{n}, '')" for n in (2, 3, 4))
    changes = ", ".join(f"{name} = coalesce(excluded.{name}, {name})" for name in names)
    insert = f"insert into profiles (member_id, {', '.join(names)}) select id, {given} {MEMBER}"
    db.executemany(f"{insert} on conflict do update set {changes}", rows)


def segments(db: sqlite3.Connection, rows: list[list[str]], _: set[object]) -> None:
    """It does not keep a chunk's additions and removals in order."""
    add = f"insert or ignore into member_segments select id, ?2 {MEMBER}"
    remove = f"delete from member_segments where member_id = (select id {MEMBER}) and segment = ?2"
    for action, statement in (("add", add), ("remove", remove)):
        db.executemany(statement, (row[:2] for row in rows if row[2] == action))


def preferences(db: sqlite3.Connection, rows: list[list[str]], _: set[object]) -> None:
    db.executemany(f"insert or ignore into preferences select id, ?2, ?3 {MEMBER}", rows)


def loyalty_id(db: sqlite3.Connection, rows: list[list[str]], _: set[object]) -> None:
    free = "?2 not in (select loyalty_id from members) and ?2 not in (select value from identities)"
    db.executemany(f"insert or ignore into loyalty_ids select ?2, id, ?3 {MEMBER} and {free}", (r[:3] for r in rows))
    db.executemany(f"replace into primary_ids select id, ?2 {MEMBER}", (row[:2] for row in rows if row[3] == "true"))


def reference_data(db: sqlite3.Connection, rows: list[list[str]], _: set[object]) -> None:
    values = ((*row[:3], row[3] == "true", json.dumps({"group": row[4], "brand": row[5]})) for row in rows)
    db.executemany("replace into reference_data values (?, ?, ?, ?, ?)", values)


def main(job: str, database: str, file: str) -> None:
    db, seen = sqlite3.connect(database), set[object]()
    for pragma in ("synchronous = full", "foreign_keys = on", "cache_size = -500000", "temp_store = memory"):
        db.execute(f"pragma {pragma}")
    with db, Path(file).open(newline="") as lines:
        rows = islice(csv.reader(lines), 1, None)
        while some := list(islice(rows, 10_000)):
            globals()[job](db, some, seen)
    db.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
