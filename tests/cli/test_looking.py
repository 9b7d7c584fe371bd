"""`runs list`, `runs show`, `runs logs` and `balances`."""

import re

import pytest

from tests.harness import example, row


def test_runs_are_listed_newest_first(feedport):
    feedport.post(row(), row("9"), name="a.csv", dry_run=True)
    feedport.run("backend-points", feedport.write("junk", "b.csv"))
    table = [re.split(r"  +", line) for line in feedport("runs", "list").out.splitlines()]
    assert [[cells[0], *cells[2:]] for cells in table[:3]] == [
        ["RUN", "INTEGRATION", "FILE", "STATUS", "ROWS", "POSTED", "REJECTED"],
        ["3", "backend-points", "b.csv", "refused", "0", "0"],
        ["2", "backend-points", "a.csv", "completed (dry run)", "2", "1", "1"],
    ]
    assert feedport("runs", "list", "--json", "--limit", 1).report["run"] == 3
    assert feedport("runs", "list", "--json", "--integration", "members").report["run"] == 1


@pytest.mark.parametrize("command", [["runs", "list"], ["balances"]])
def test_a_new_installation_prints_just_the_headings(blank, command):
    result = blank(*command)
    assert (result.status, result.out.count("\n")) == (0, 1)


@pytest.mark.parametrize("dry_run", [False, True])
def test_show_gives_each_rejected_row_with_its_line_and_reason(feedport, dry_run):
    feedport.post(row(reference="T"), name="first.csv")
    feedport.post(row("9"), row(), row(reference="T"), row(points="12O"), name="a.csv", dry_run=dry_run)
    missing, repeat, bad = feedport("runs", "show", 3).out.splitlines()[-3:]
    assert missing.startswith('a.csv, line 2: NF Wallet Not Found. No member has the ID "9".')
    assert re.fullmatch(r"a.csv, line 4: DR .* See first.csv, line 2 \(feed file 2\)\.", repeat)
    assert bad.startswith('a.csv, line 5: BR Invalid pointsValue. Field pointsValue: "12O" ')


def test_show_has_a_limit_that_reaches_across_batches(feedport):
    feedport.apply(example("integration", "backend-points", batch_rows=2))
    feedport.post(row(), row(points=2), *[row("9")] * 5)
    assert feedport("runs", "show", 2, "--limit", 3).out.endswith(
        "2 more rows were rejected. `--limit 0` shows them all.\n"
    )
    for limit, lines in ((3, [4, 5, 6]), (0, [4, 5, 6, 7, 8])):
        rejections = feedport("runs", "show", 2, "--json", "--limit", limit).report["rejections"]
        assert [rejection["line"] for rejection in rejections] == lines


def test_a_sensitive_value_is_masked(feedport):
    feedport.post(row(None, identityValue="4111111111111234"))
    assert '"****1234"' in feedport("runs", "show", 2).out


def test_show_writes_the_response_and_the_original(feedport):
    path, out = feedport.points_file(row()), feedport.folder
    response = feedport.run("backend-points", path).response
    assert feedport("runs", "show", 2, "--response", out / "r", "--original", out / "o").status == 0
    assert ((out / "r").read_text(), (out / "o").read_bytes()) == (response, path.read_bytes())


def test_a_refused_run_shows_and_logs_its_cause_and_keeps_its_rejection(feedport):
    feedport.run("backend-points", feedport.write("junk"))
    assert "no header was found" in feedport("runs", "show", 2).out
    assert re.search(r"^\d{4}-\S+Z error +.*no header was found", feedport("runs", "logs", 2).out, re.MULTILINE)
    feedport("runs", "show", 2, "--response", rejection := feedport.folder / "r")
    assert "no header was found" in rejection.read_text()


def test_the_log_says_that_a_title_was_skipped(feedport):
    feedport.run("members", feedport.write("New members\nwalletId\n7\n"))
    assert "The header is on line 2." in feedport("runs", "logs", 2).out


@pytest.mark.parametrize("page", [1, 2, 1000])
def test_balances_are_in_order_of_member_and_scheme_on_any_page_size(feedport, monkeypatch, page):
    monkeypatch.setattr("feedport.ledger.balances.PAGE", page)
    feedport.enrol("é", "b", "007", "B")
    members = example("template", "members")
    members["fields"][2]["default"] = "1"
    feedport.apply(
        {"kind": "scheme", "name": "1"}, members, example("integration", "members", namespace="n"), options=["--rekey"]
    )
    feedport.enrol("b")
    feedport.post(row("b", 5))
    assert feedport("balances").out.split() == [
        "member,scheme,balance",
        *(f"{member},4321,0" for member in ("007", "1001", "1002", "1003", "B")),
        *("b,1,0", "b,4321,5", "é,4321,0"),
    ]


@pytest.mark.parametrize(("member", "lines"), [("1002", ["1002,4321,0"]), ("9", []), ("\udcff", [])])
def test_balances_of_one_member(feedport, member, lines):
    assert feedport("balances", "--member", member).out.splitlines()[1:] == lines


def test_ids_that_a_spreadsheet_would_run_stay_text(feedport):
    formulas, others = ["=1+1", "@SUM(A1)", "+A1", "-2+3"], ["+44 7700", "-5", "a=b", 'a,"b"']
    feedport.run("members", feedport.write("\n".join(["walletId", *formulas, *others[:3], '"a,""b"""'])))
    assert set(feedport.balances()) == {"1001", "1002", "1003", *others, *(f"'{text}" for text in formulas)}
