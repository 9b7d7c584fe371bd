"""What a run keeps of members outside SQL lies in the home folder, whose disk the operator has chosen for it."""

from contextlib import suppress
from pathlib import Path
from unittest import mock

import pytest

from feedport.ledger.books import Books
from tests.members.support import Feed
from tests.posting.support import replaced


@pytest.mark.skipif(not Path("/proc/self/fd").is_dir(), reason="It lists the open files as Linux does.")
def test_a_dry_runs_newcomers_and_their_marks_stay_in_the_home_folder(feedport):
    matching = {"batch_rows": 2, "parameters": {"match_fields": [["email"]]}}
    enrol = Feed(feedport, "enrolment", "loyaltyId,email", **matching).applied()
    write, before, seen = Books.write, nameless_files(), set()

    def watching(books):
        write(books)
        seen.update(nameless_files() - before)

    with (
        replaced({"MEMORY_BYTES": 0, "MARKS_PER_RUN": 1, "RUNS_IN_MEMORY": 0}),
        mock.patch.object(Books, "write", watching),
    ):
        assert enrol("A,a@example.com", "B,b@example.com", "A", "C,b@example.com", dry_run=True) == "Y Y DM DM"
    assert {Path(name).parent for name in seen} == {feedport.home.resolve() / "files/drafts"}
    assert any(".db" in name for name in seen)
    assert not list((feedport.home / "files/drafts").iterdir())


def nameless_files():
    names = set()
    for link in Path("/proc/self/fd").iterdir():
        with suppress(FileNotFoundError):
            names.add(str(link.readlink()))
    return {name for name in names if name.endswith("(deleted)")}
