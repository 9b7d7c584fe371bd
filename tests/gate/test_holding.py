from unittest import mock

import pytest

from tests.gate.support import INTEGRATION, TEMPLATE, integration, lines, send, statuses, template, whole
from tests.pickup.exchange import Exchange

NUMBERED = {"source": "header.number"}


def decide(feedport, verdict, held, *options):
    return feedport("runs", verdict, held.report["run"], "--yes", "--json", *options)


@pytest.fixture
def numbered(feedport):
    feedport.apply(template(sequence=NUMBERED), integration())
    assert send(feedport, whole(40)).status == 0
    return feedport


@pytest.fixture
def holding(feedport):
    feedport.apply(template(), integration(failed_gate="hold"))
    return feedport


def test_a_held_file_posts_nothing_until_it_is_released(holding):
    held = send(holding, whole(rows=3))

    assert (held.status, held.report["status"], held.response) == (1, "held", None)
    assert holding("runs", "list", "--status", "held", "--json").report["run"] == held.report["run"]
    assert holding.balances()["1001"] == 0
    assert decide(holding, "release", held).report["posted"] == 2
    assert "Waived: " in holding("runs", "logs", held.report["run"]).out
    assert decide(holding, "release", held).status == 2
    assert decide(holding, "reprocess", held).report["status"] == "completed"
    assert holding.balances()["1001"] == 300
    holding.assert_sound()


def test_a_held_file_that_is_refused_gets_a_rejection_with_the_cause(holding):
    held, rejection = send(holding, whole(rows=3)), holding.folder / "rejection"

    result = decide(holding, "refuse", held, "--response", rejection)

    assert (result.status, result.report["status"]) == (0, "refused")
    assert "says 3" in rejection.read_text()
    assert holding.balances()["1001"] == 0


def test_running_a_held_file_again_keeps_its_one_run_and_goes_by_the_newest_revisions(holding):
    first = send(holding, whole(rows=3), "a.csv")
    second = send(holding, whole(rows=3), "a.csv")
    document = template()
    del document["records"][-1]["fields"][1]["total"]
    holding.apply(document)
    third = send(holding, whole(rows=3), "a.csv")

    assert [(r.report["run"], r.report["status"]) for r in (first, second, third)] == [
        (first.report["run"], status) for status in ("held", "held", "completed")
    ]


def test_a_held_file_does_not_use_up_its_name(holding):
    held = send(holding, whole(1, rows=3), "a.csv")

    assert send(holding, whole(2), "a.csv").report["posted"] == 2
    assert decide(holding, "release", held).report["status"] == "refused"


def test_a_dry_run_says_that_a_file_would_be_held_and_cannot_be_released(holding):
    held = send(holding, whole(rows=3), None, "--dry-run")

    assert held.report["status"] == "held"
    assert "it is a dry run" in decide(holding, "release", held).err


def test_a_rejection_never_follows_rows_that_have_posted(feedport):
    feedport.apply(template(), integration())
    posted, rejection = send(feedport, whole()), feedport.folder / "rejection"
    feedport.apply(template(file_name="other"))

    assert decide(feedport, "reprocess", posted, "--response", rejection).report["status"] == "refused"
    assert not rejection.exists()


def test_a_file_out_of_sequence_runs_when_the_one_before_it_has(numbered):
    early = [send(numbered, whole(number)) for number in (43, 42)]

    assert [result.report["status"] for result in early] == ["held", "held"]
    assert "sequence number 42, but the last was 40. Send 41 first." in early[1].err
    assert statuses(send(numbered, whole(41))) == ["completed"] * 3
    assert numbered.balances()["1001"] == 1200


def test_a_release_skips_a_number_and_the_late_file_does_not_turn_the_count_back(numbered):
    assert decide(numbered, "release", send(numbered, whole(42))).report["posted"] == 2
    assert decide(numbered, "release", send(numbered, whole(41))).report["posted"] == 2
    assert statuses(send(numbered, whole(43))) == ["completed"]


def test_a_partner_that_starts_again_from_one_is_followed_once_an_operator_says_so(numbered):
    first, _ = send(numbered, whole(1)), send(numbered, whole(2))

    assert statuses(decide(numbered, "release", first, "--restart-sequence")) == ["completed"] * 2


def test_numbers_may_wrap_round(feedport):
    feedport.apply(template(sequence=NUMBERED | {"highest": 99}), integration(out_of_sequence="refuse"))

    results = [send(feedport, whole(number)).report["status"] for number in (99, 100, 1, 1, 2)]

    assert results == ["completed", "refused", "completed", "refused", "completed"]


def test_a_refused_file_a_dry_run_and_a_reprocessing_use_up_no_number(numbered):
    assert send(numbered, whole(41, rows=9)).report["status"] == "refused"
    assert send(numbered, whole(41), None, "--dry-run").report["status"] == "completed"
    posted = send(numbered, whole(41))
    assert statuses(send(numbered, whole(42))) == statuses(decide(numbered, "reprocess", posted)) == ["completed"]
    assert statuses(send(numbered, whole(43))) == ["completed"]


def test_a_file_waits_while_the_one_before_it_is_unfinished(numbered):
    with mock.patch("feedport.engine.posting.Poster.post", side_effect=OSError("No space left on device")):
        assert send(numbered, whole(41), "41.csv").report["status"] == "failed"

    assert "41 has not finished" in send(numbered, whole(42)).err
    assert statuses(send(numbered, whole(41), "41.csv")) == ["completed"] * 2


def test_a_release_waives_only_what_the_file_was_held_for(feedport):
    feedport.apply(template(sequence=NUMBERED), integration(failed_gate="hold"))
    send(feedport, whole(1))
    held = send(feedport, whole(2, rows=3))
    send(feedport, whole(2))

    assert "sequence number 2, but the last was 2" in decide(feedport, "release", held).err


def test_a_number_may_be_in_the_name(feedport):
    feedport.apply(template(file_name=r"s(?P<n>\d+)\.csv", sequence={"source": "filename.n"}), integration())

    results = [send(feedport, whole(n), name).report["status"] for n, name in enumerate(["s007.csv", "s9.csv", "x"])]

    assert results == ["completed", "held", "refused"]


def test_a_name_whose_captures_the_rows_need_cannot_be_waived(feedport):
    feedport.apply(TEMPLATE, integration(failed_gate="hold"))

    result = send(feedport, whole(), "shop.csv")

    assert result.report["status"] == "refused"
    assert "the name does not match" in result.err


@pytest.mark.parametrize(
    ("rows", "status"),
    [
        (["1001,a,1", "1001,b,1", "1001,c,1", "9,d,1"], "completed"),
        (["1001,a,1", "1001,b,1", "1001,c,x", "9,d,1"], "refused"),
        (["1001,a,1", "1001,a,1", "1001,a,1", "1001,b,-9"], "completed"),
        (["1001,a,1", "9,b,1", *["1001,skip,1"] * 9], "refused"),
    ],
)
def test_the_share_of_bad_rows_counts_invalid_rows_and_unknown_members(feedport, rows, status):
    fields = [{"name": "member", "target": "loyaltyId"}, *template()["fields"][1:3], template()["fields"][-1]]
    skipping = "${reference:equals('skip'):not()}"
    feedport.apply(template(fields=fields, records=[], match=None), integration(max_bad_share="0.25", filter=skipping))

    result = send(feedport, lines(*rows))

    assert result.report["status"] == status
    assert ("rows are bad, which is more than 25%. The first is line" in result.err) == (status == "refused")


def test_a_picked_up_file_is_answered_and_cleared_only_once_it_is_decided(feedport, folder_remote):
    exchange = Exchange(feedport, folder_remote)
    feedport.apply(template())
    exchange.set(template="shop", failed_gate="hold", response={"name": "${filename}.${header.number}.ack"})
    exchange.put("inbound/a.csv", whole(1, rows=3), modified=1)
    exchange.put("inbound/b.csv", whole(2, rows=3), modified=2)
    first, second = (line["run"] for line in exchange.pick_up().lines)

    assert exchange.pick_up().lines == []
    assert exchange.files() == ["processed/a.csv", "processed/b.csv"]
    feedport("runs", "release", first, "--yes")
    feedport("runs", "refuse", second, "--yes")
    assert exchange.files() == ["error/b.csv", "outbound/a.csv.1.ack", "outbound/b.csv.2.ack", "processed/a.csv"]


@pytest.mark.parametrize("is_released", [True, False])
def test_a_held_file_posts_under_the_keys_of_the_newest_revision(feedport, is_released):
    feedport.apply(template(sequence=NUMBERED), integration())
    send(feedport, whole(1, member="9"))
    held = send(feedport, whole(3))
    rekeyed = template(sequence=NUMBERED)
    rekeyed["fields"][3]["unique_key"] = True
    feedport.apply(rekeyed)

    decide(feedport, "release", held) if is_released else send(feedport, whole(2, member="9"))

    assert send(feedport, whole(3).replace("H,3", "H,4")).report["rejected"] == 2
    assert feedport.balances()["1001"] == 300


def test_a_release_does_not_post_for_an_integration_that_only_makes_dry_runs(holding):
    held = send(holding, whole(rows=3))
    holding.apply(integration(dry_run=True))

    assert decide(holding, "release", held).status == 2
    assert holding.balances()["1001"] == 0


@pytest.mark.parametrize(
    ("name", "text"),
    [("shop_20260131.csv", whole(2)), ("shop_20260201.csv", whole(2, rows="x"))],
    ids=["name", "footer"],
)
def test_a_rejection_has_the_values_of_the_name_and_of_a_sound_header(feedport, tmp_path, name, text):
    feedport.apply(TEMPLATE, INTEGRATION)
    send(feedport, whole(1), "shop_20260131.csv")

    feedport("run", "shop", feedport.write(text, name), "--response", tmp_path)

    assert (tmp_path / f"answer_{name[5:13]}_2.csv").read_text().startswith("REJECTED")


def test_one_response_never_replaces_another_of_the_same_command(feedport, tmp_path):
    feedport.apply(template(), integration(response={"name": "answer.csv"}))

    result = feedport("run", "shop", feedport.write(whole(1)), feedport.write(whole(2)), "--response", tmp_path)

    assert "R1-0" in (tmp_path / "answer.csv").read_text()
    assert "Get the response to file-" in result.err


def test_a_rule_for_files_out_of_sequence_needs_a_sequence(feedport):
    assert "has no `sequence`" in feedport.try_apply(template(), integration(out_of_sequence="refuse")).err


def test_files_that_came_out_of_turn_and_have_all_posted_are_no_failure(numbered):
    result = numbered("run", "shop", numbered.write(whole(42)), numbered.write(whole(41)), "--json")

    assert (result.status, statuses(result)) == (0, ["held", "completed", "completed"])


def test_a_file_with_a_new_number_may_set_the_values_of_an_earlier_one_again(feedport):
    fields = [{"name": "tag"}, *({"name": name, "target": name} for name in ("loyaltyId", "segment", "action"))]
    records = template()["records"][:1]
    feedport.apply(template(process="segments", fields=fields, records=records, sequence=NUMBERED), integration())

    files = [lines(f"H,{n}", f"D,1001,gold,{action}") for n, action in enumerate(("add", "remove", "add"))]

    assert [send(feedport, text).report["posted"] for text in files] == [1, 1, 1]
    assert decide(feedport, "release", send(feedport, files[0].replace("H,0", "H,00"))).report["posted"] == 0
