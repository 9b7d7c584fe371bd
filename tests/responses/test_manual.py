import re

import yaml

from tests.harness import ROOT, yaml_in
from tests.reading.support import apply_purchases
from tests.responses.support import answer

PAGE = (ROOT / "docs/responses.md").read_text()
SENT, REJECTION = re.findall(r"```csv\n(.*?)```", PAGE, re.DOTALL)
(ANSWERED,) = re.findall(r"```text\n(.*?)```", PAGE, re.DOTALL)


def test_the_layout_writes_what_the_page_shows(feedport):
    feedport.apply(*yaml.safe_load_all(yaml_in("responses.md")))
    assert feedport.run("purchases", feedport.write(SENT, "jan.csv")).response == ANSWERED.replace("\n", "\r\n")


def test_the_rejections(feedport):
    apply_purchases(feedport)
    assert answer(feedport, "", name="jan.csv", status=1).decode() == REJECTION

    apply_purchases(feedport, response=yaml.safe_load(yaml_in("responses.md", 1))["response"])
    assert answer(feedport, "", name="feb.csv", status=1).startswith(b'R,FR,"feb.csv ')
