"""What happens between two batches of a run: a kill, or another run."""

import pytest

from tests.crashes.driver import AFTER_A_BATCH, Command, kill_at
from tests.harness import codes_in, row
from tests.members.support import Feed, member
from tests.posting.support import points

BY_EMAIL = {"match_fields": [["email"]]}


def halted_after_a_batch(feedport, integration, path, *options):
    command = Command(
        feedport, "run", integration, path, "--response", path.with_suffix(".out"), *options, halt_at=AFTER_A_BATCH
    )
    assert command.advance()
    return command


def finished(command, path):
    assert command.finish().status == 0
    return " ".join(codes_in(path.with_suffix(".out").read_text()))


def test_a_resumed_enrolment_matches_against_its_committed_batches(blank):
    enrol = Feed(blank, "enrolment", "loyaltyId,email", parameters=BY_EMAIL, batch_rows=2).applied()
    path = blank.write("loyaltyId,email\na,a@example.com\nb,b@example.com\nc,A@example.com\nd,d@example.com\n")
    kill_at(AFTER_A_BATCH, blank, "run", enrol.name, path)
    assert blank.run(enrol.name, path).codes == ["Y", "Y", "DM", "Y"]
    blank.assert_sound()


@pytest.mark.parametrize("options", [[], ["--dry-run"]])
def test_matching_sees_what_other_runs_enrol_and_change_meanwhile(feedport, options):
    enrol = Feed(feedport, "enrolment", "loyaltyId,email", parameters=BY_EMAIL, batch_rows=1).applied()
    update = Feed(feedport, "profile_update", "loyaltyId,email").applied()
    assert update("1001,old@example.com") == "Y"
    emails = ["own", "other", "new", "old", "own"]
    path = feedport.write("\n".join(["loyaltyId,email", *(f"n{n},{e}@example.com" for n, e in enumerate(emails))]))
    with halted_after_a_batch(feedport, enrol.name, path, *options) as command:
        assert enrol("x,other@example.com") == "Y"
        assert command.advance()
        assert update("1001,new@example.com") == "Y"
        assert finished(command, path) == "Y DM DM Y DM"


def test_activity_sees_a_status_and_an_id_that_change_meanwhile(feedport):
    feedport.apply(points(batch_rows=1))
    update = Feed(feedport, "profile_update", "loyaltyId,status").applied()
    add = Feed(feedport, "loyalty_id", "loyaltyId,newLoyaltyId").applied()
    path = feedport.points_file(row("1001", 1), row("1001", 2), row("A", 4))
    with halted_after_a_batch(feedport, "backend-points", path) as command:
        assert update("1001,inactive") == "Y"
        assert command.advance()
        assert add("1002,A") == "Y"
        assert finished(command, path) == "Y WI Y"
    assert member(feedport, "1002")["balances"] == {"4321": 4}
