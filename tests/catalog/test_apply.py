"""Publishing documents."""

import json

import pytest

from tests.harness import EXAMPLE, example, row

SCHEME = {"kind": "scheme", "name": "7"}
ACME = {"kind": "partner", "name": "acme"}


def actions(result):
    assert result.status == 0, result.err
    return [line.split(": ")[1] for line in result.out.splitlines()]


def test_a_second_time_changes_nothing(blank):
    assert set(actions(blank("apply", EXAMPLE))) == {"created, revision 1"}
    assert set(actions(blank("apply", EXAMPLE))) == {"unchanged, revision 1"}


def test_a_change_makes_a_revision_of_that_item_alone(blank):
    blank.apply(SCHEME, ACME)
    assert actions(blank.apply(SCHEME | {"overdraft": True}, ACME)) == ["updated, revision 2", "unchanged, revision 1"]
    assert actions(blank.apply(SCHEME)) == ["updated, revision 3"]
    assert actions(blank.apply(SCHEME | {"overdraft": False})) == ["unchanged, revision 3"]


@pytest.mark.parametrize("bad", [{"kind": "scheme"}, {"kind": "integration", "name": "i", "template": "none"}])
def test_all_or_nothing(blank, bad):
    assert blank.try_apply(SCHEME, bad).status == 1
    blank.apply(SCHEME)
    failed = blank.try_apply(SCHEME | {"overdraft": True}, ACME, bad)
    assert (failed.status, failed.out) == (1, "")
    assert actions(blank.apply(SCHEME, ACME)) == ["unchanged, revision 1", "created, revision 1"]


def test_a_run_uses_the_newest_revision_and_its_log_says_which(feedport):
    template = example("template", "backend-points")
    template["response"] = {"success": "OK"}
    feedport.apply(template)
    result = feedport.post(row())
    assert result.codes == ["OK"]
    assert "template backend-points revision 2" in feedport("runs", "logs", result.report["run"]).out


def test_json_and_yaml_mean_the_same(blank):
    field = {"name": "ok", "type": "boolean", "default": True, "required": True}
    documents = [SCHEME | {"name": 7}, {"kind": "template", "name": "t", "format": {"quote": None}, "fields": [field]}]
    blank.apply(*documents)
    as_json = blank.write(json.dumps(documents, indent="\t"), "all.json")
    assert actions(blank("apply", as_json)) == ["unchanged, revision 1"] * 2


def test_yaml_scalars_stay_as_written(blank):
    text = """\ufeffkind: template
name: 0012
fields:
  - {name: no}
  - {name: a, default: NO, from_file: no}
  - {name: b, default: 1.10, from_file: false}
  - {name: c, default: "null", from_file: false}
""".replace("\n", "\r\n")
    assert blank("apply", blank.write(text, "t.yml")).out == "template 0012: created, revision 1\n"
    assert blank("check", "0012", blank.write("no\nx\n")).report == {"no": "x", "a": "NO", "b": "1.10", "c": "null"}


def test_a_folder_is_read_with_its_subfolders_but_not_samples_or_hidden_files(blank):
    for name in ("a.yaml", "deep/b.JSON", "samples/c.json", ".git/d.yaml", "e.txt"):
        (path := blank.folder / "catalog" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(SCHEME | {"name": path.stem}))
    result = blank("apply", blank.folder / "catalog", blank.folder / "catalog/a.yaml")
    assert [line.split(":")[0] for line in result.out.splitlines()] == ["scheme a", "scheme b"]


@pytest.mark.parametrize("text", ["", "# nothing\n---\n", "[]"])
def test_nothing_to_apply_is_a_wrong_call(blank, text):
    result = blank("apply", blank.write(text, "empty.yaml"))
    assert result.status == 2
    assert "no document" in result.err


def test_one_name_twice_is_refused_with_both_places(blank):
    result = blank.try_apply(SCHEME, SCHEME)
    assert "catalog.yaml, line 4: scheme 7 is also in " in result.err
    assert "catalog.yaml, line 1. Keep one." in result.err


@pytest.mark.parametrize(
    ("document", "words"),
    [
        (example("integration", "members", template="nope"), "integration members: there is no template nope"),
        (example("integration", "members", partner="nope"), "there is no partner nope"),
        (example("integration", "members", input={"connection": "nope"}), "there is no connection nope"),
        (example("integration", "members", response={"connection": "nope"}), "there is no connection nope"),
        (ACME | {"grant": {"schemes": ["nope"]}}, "there is no scheme nope"),
        (ACME | {"grant": {"processes": ["nope"]}}, "there is no process nope"),
        (SCHEME | {"reference": "POINTS"}, "scheme 4321 has the reference POINTS too"),
        (example("template", "members", process=None, fields=[{"name": "a"}]), "template members has no process"),
        (example("template", "members", partner="other"), "integration members: template members belongs to other"),
        (example("connection", "exchange", partner="other"), "connection exchange belongs to other"),
    ],
)
def test_references_between_items_must_hold(blank, document, words):
    blank("apply", EXAMPLE)
    result = blank.try_apply({"kind": "partner", "name": "other"}, document)
    assert result.status == 1
    assert words in result.err


def test_a_partner_may_use_the_hosts_template_and_documents_may_come_in_any_order(blank):
    blank("apply", EXAMPLE)
    blank.apply(example("integration", "members", partner="acme"), ACME | {"grant": {"schemes": ["7"]}}, SCHEME)


@pytest.mark.parametrize("zone", ["localtime", "Factory", "posixrules", "europe/london", "Europe", "EST5EDT", "../x"])
def test_a_time_zone_that_is_taken_works(blank, zone):
    template = {"kind": "template", "name": "t", "partner": "acme", "fields": [{"name": "at", "type": "date"}]}
    applied = blank.try_apply(ACME | {"time_zone": zone}, template)
    assert "not a time zone" in applied.err or blank("check", "t", blank.write("at\n2026-01-31 09:00\n")).lines
