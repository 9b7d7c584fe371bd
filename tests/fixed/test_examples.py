from tests.harness import ROOT, yaml_in

CARD_ISSUER = ROOT / "examples/card-issuer"
SAMPLE = CARD_ISSUER / "samples/purchases.txt"


def test_the_card_issuers_purchases_earn_points_and_are_answered(blank):
    assert blank("apply", CARD_ISSUER).status == 0

    result = blank.run("card-issuer", SAMPLE)

    assert result.response.splitlines() == [
        record.ljust(80)
        for record in (
            "H20260202000001",
            "DTX0000000001Y  00000012{",
            "DTX0000000002Y  00000024H",
            "DTX0000000003Y  00000009A",
            "DTX0000000004Y  00000002}",
            "DTX0000000005NBR         Invalid date",
            "T0000000400000001000000000043I",
        )
    ]
    assert blank.balances("card-points") == {"5001": 120 + 91 - 20, "5002": 248}
    blank.assert_sound()


def test_a_purchase_that_earns_nothing_is_set_aside(blank):
    blank("apply", CARD_ISSUER)
    records = ["H20260202000001", "DTX00000000015001      00012026013000000005{5999", "T00000001000000000005{", ""]

    assert blank.run("card-issuer", blank.write("\n".join(records))).response.splitlines()[1][13:16] == "NSK"


def test_a_card_issuers_file_that_lost_a_row_posts_nothing(feedport):
    assert feedport("apply", CARD_ISSUER).status == 0
    header, _, *rest = SAMPLE.read_bytes().splitlines(keepends=True)

    result = feedport.run("card-issuer", feedport.write(b"".join([header, *rest])))

    assert (result.status, result.report["status"]) == (1, "refused")
    assert feedport.balances("card-points") == {}


def test_the_manuals_template_posts_an_ebcdic_file(feedport):
    assert feedport("apply", feedport.write(yaml_in("text-layouts.md"), "fuel.yaml")).status == 0
    records = ["H", "DR1      1001      00012{04550", "DR2      1001      00002J00000", "T000002"]

    result = feedport.run("fuel", feedport.write("".join(record.ljust(40) for record in records).encode("cp037")))

    assert result.report["posted"] == 2
    assert feedport.balances()["1001"] == 99
