"""The bare csv and `executemany` loop that a team would write to enrol and credit, into Feedport's own tables.

    python auto_enrol_loop.py DATABASE FILE

It commits once, synced to disk. It checks no value, keeps no key or entry, answers no row, and cannot resume.
"""

import csv
import sqlite3
import sys
from itertools import islice
from pathlib import Path

ENROL = "insert or ignore into members (loyalty_id, active, enrolled_on) values (?, 1, date())"
CREDIT = """insert into accounts select {} + id, ?2 from members where loyalty_id = ?1
    on conflict do update set balance = balance + excluded.balance"""


def main(database: str, file: str) -> None:
    db = sqlite3.connect(database)
    db.executescript("pragma synchronous = full; pragma foreign_keys = on; pragma cache_size = -500000")
    ((scheme,),) = db.execute("select id * 1000000000000 from items where kind = 'scheme'")
    with Path(file).open(newline="") as lines, db:
        reader = csv.reader(islice(lines, 1, None))
        while rows := list(islice(reader, 100_000)):
            db.executemany(ENROL, (row[:1] for row in rows))
            db.executemany(CREDIT.format(scheme), ((row[0], int(row[1])) for row in rows))
    db.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
