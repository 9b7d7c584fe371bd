"""What a partner may post, and where its keys count."""

import pytest

from tests.harness import row
from tests.posting.support import MILES, answers, buy, integration, join, joiners, purchases, reprocess


def bank(**grant):
    return {"kind": "partner", "name": "bank", "grant": {"schemes": ["4321"], "processes": ["activity"], **grant}}


def post(feedport, *rows, options=()):
    return feedport.run("bank", feedport.points_file(*rows), *options)


@pytest.mark.parametrize("options", [[], ["--dry-run"]])
def test_a_row_outside_the_grant_is_not_permitted(feedport, options):
    feedport.apply(MILES, bank(max_points=100), integration("bank", partner="bank"))
    other_scheme = row(schemeId="77"), row(schemeId=None, schemeReference="MILES")
    result = post(feedport, row(points=100), row(points=101), row(points=-1), *other_scheme, options=options)
    assert result.codes == ["Y", "NP", "NP", "NP", "NP"]
    assert feedport.balances()["1001"] == (0 if options else 100)


def test_the_cap_holds_for_debits_too(feedport):
    feedport.apply(bank(debit=True, max_points=5), integration("bank", partner="bank"))
    feedport.post(row(points=100))
    assert post(feedport, row(points=-5), row(points=-6)).codes == ["Y", "NP"]


def test_a_row_outside_the_grant_does_not_tell_who_is_a_member(feedport):
    feedport.apply(bank(schemes=[]), integration("bank", partner="bank"))
    assert post(feedport, row(), row("9")).codes == ["NP", "NP"]
    assert answers(post(feedport, row(schemeId="0"), row("9", schemeId="0"))) == ["NF Scheme Not Found"] * 2


def test_a_process_needs_its_grant(feedport):
    feedport.apply(bank(), *joiners(partner="bank"))
    refused = join(feedport, "2001,,4321")
    assert refused.codes == ["NP"]
    feedport.apply(bank(processes=["enrolment"]))
    assert reprocess(feedport, refused.report["run"]).codes == ["Y"]


@pytest.mark.parametrize(("hosting", "code"), [(False, "NP"), (True, "Y")])
def test_only_a_hosting_partner_needs_no_grant(feedport, hosting, code):
    feedport.apply({"kind": "partner", "name": "bank", "hosting": hosting}, integration("bank", partner="bank"))
    assert post(feedport, row()).codes == [code]


def test_an_inactive_partners_files_do_not_run(feedport):
    feedport.apply(bank() | {"status": "inactive"}, integration("bank", partner="bank"))
    result = post(feedport, row())
    assert (result.status, result.response) == (1, None)
    assert "inactive" in result.err


def test_a_partners_integrations_share_their_references(feedport):
    feedport.apply(*purchases(keyed=True))
    feedport.post(row(reference="R"))
    assert buy(feedport, "1001,10,R").codes == ["DR"]


def test_a_namespace_keeps_references_apart(feedport):
    feedport.apply(*(integration(name, namespace="tills") for name in ("north", "south")))
    codes = [feedport.run(name, feedport.points_file(row(reference="R"))).codes for name in ("north", "south")]
    assert codes == [["Y"], ["DR"]]
    assert feedport.post(row(reference="R")).codes == ["Y"]
    feedport.assert_sound()


def test_two_processes_never_share_keys(feedport):
    feedport.apply(*joiners(keyed=True, namespace="same"), *purchases(keyed=True, namespace="same"))
    assert join(feedport, "2001,,4321,,R").codes == ["Y"]
    assert buy(feedport, "2001,10,R").codes == ["Y"]
    feedport.assert_sound()
