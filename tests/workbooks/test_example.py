from datetime import date

import pytest

from tests.harness import ROOT, yaml_in
from tests.reading.support import cells
from tests.workbooks.support import SHEET, packed, parts_of, workbook

HOTEL = ROOT / "examples/hotel-workbook"
SAMPLE = HOTEL / "samples/stays.xlsx"


@pytest.mark.parametrize("home", ["blank", "feedport"])
def test_the_hotels_sample_posts_alone_or_beside_the_points_example(request, home):
    feedport = request.getfixturevalue(home)
    assert feedport("apply", HOTEL).status == 0

    assert feedport.run("hotel-workbook", SAMPLE).codes == ["Y"] * 4
    assert feedport.balances("hotel-points") == {"1001": 2484 + 4271, "1002": 949, "1003": 12390}
    feedport.assert_sound()


def test_a_stay_that_the_totals_row_does_not_bear_out_posts_nothing(blank):
    blank("apply", HOTEL)
    parts = parts_of(SAMPLE.read_bytes())
    changed = packed(parts | {SHEET: parts[SHEET].replace(b"<v>1204</v>", b"<v>1205</v>")})

    result = blank.run("hotel-workbook", blank.write(changed, "stays.xlsx"))

    assert result.status == 1
    assert "1944.45" in result.err
    assert blank.balances("hotel-points") == {}


def test_the_manuals_template_reads_a_sheet(blank):
    assert blank("apply", blank.write(yaml_in("workbooks.md"), "stays.yaml")).status == 0
    rows = [["Folio", "Checkout", "Room Revenue"], ["F1", date(2026, 2, 1), 8.2], ["Total", None, 8.2]]

    result = blank("check", "stays", blank.write(workbook(sheets={"Stays": rows})))

    assert cells(result) == [["F1", "2026-02-01T00:00:00Z", "8.2"]]
