import re

from feedport.expressions.functions import FUNCTIONS, STARTERS
from feedport.expressions.operators import METHODS
from tests.harness import ROOT, yaml_in


def test_the_manuals_template_posts_filters_and_fails_row_by_row(feedport):
    applied = feedport("apply", feedport.write(yaml_in("expressions.md"), "stays.yaml"))
    assert applied.status == 0, applied.err
    lines = [
        "member,scheme,tier,nights",
        "1001,4321,Gold,2",
        "1002,4321,Blue,2",
        "1002,4321,Jade,x",
        "1003,4321,Jade,3",
    ]

    result = feedport.run("stays", feedport.write("\n".join(lines)))

    assert result.codes == ["Y", "SK", "BR", "Y"]
    assert feedport.balances() == {"1001": 300, "1002": 0, "1003": 300}


def test_the_manual_lists_every_function():
    listed = set(re.findall(r"`(\w+)\(", (ROOT / "docs/expressions.md").read_text()))

    assert listed - {"T"} == {*FUNCTIONS, *STARTERS, *METHODS}
