import pytest

from tests.gate.support import check, integration, send

XML = '<pay><to id="1001" ref="a">5</to><to id="9" ref="b">7</to></pay>'


def template(rows="to", first="", **changes):
    xslt = f"""<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
      <xsl:output method="text"/>
      <xsl:template match="/pay">{first}<xsl:for-each select="{rows}">
        <xsl:value-of select="concat(@id, ',', @ref, ',', ., '&#10;')"/>
      </xsl:for-each></xsl:template>
    </xsl:stylesheet>"""
    fields = [
        {"name": "member", "target": "loyaltyId"},
        {"name": "reference", "target": "externalId", "unique_key": True},
        {"name": "points", "target": "value", "type": "integer"},
        {"name": "scheme", "target": "schemeId", "from_file": False, "default": "4321"},
    ]
    document = {"kind": "template", "name": "shop", "process": "activity", "format": {"header": "none"}}
    return document | {"preprocessor": {"xslt": xslt}, "fields": fields} | changes


@pytest.fixture
def shop(feedport):
    feedport.apply(template(), integration())
    return feedport


def test_a_run_reads_the_output_which_is_a_linked_feed_file(shop):
    report, output = send(shop, XML, "pay.xml").report, shop.folder / "output"

    shown = shop("runs", "show", report["run"], "--output", output).out

    assert (report["posted"], report["rejected"], report["output_feed_file"]) == (1, 1, report["feed_file"] + 1)
    assert output.read_text() == "1001,a,5\n9,b,7\n"
    assert "pay.preprocessed, line 2: NF" in shown
    shop.assert_sound()


def test_the_preprocessor_and_its_output_can_each_be_tested_alone(shop):
    output = shop.folder / "output"

    result = shop("preprocess", "shop", shop.write(XML, "pay.xml"), output, "--json")

    assert (result.status, result.report["status"]) == (0, "no_processing")
    assert shop.balances()["1001"] == 0
    assert shop("check", "shop", output, "--preprocessed").lines == check(shop, XML).lines != []
    assert send(shop, XML, "pay.xml").report["posted"] == 1


def test_an_output_that_no_process_takes_has_a_status_of_its_own(feedport):
    feedport.apply(template(process=None, fields=[{"name": "a"}]), integration())

    assert send(feedport, XML).report["status"] == "no_processing"


def test_bad_xml_and_a_failed_stylesheet_have_statuses_of_their_own(shop):
    assert send(shop, XML[:-3]).report["status"] == "bad_xml"
    shop.apply(template(first='<xsl:message terminate="yes">No batch number</xsl:message>'))

    result = send(shop, XML)

    assert (result.status, result.report["status"]) == (1, "xslt_failed")
    assert "No batch number" in result.response


def test_a_mended_stylesheet_is_used_only_while_no_line_has_posted(shop):
    shop.apply(template(rows="to[2]"))
    run = send(shop, XML).report["run"]
    shop.apply(template())
    assert shop("runs", "reprocess", run, "--yes", "--json").report["posted"] == 1
    shop.apply(template(rows="to[2]"), options=["--rekey"])

    again = shop("runs", "reprocess", run, "--yes", "--json").report

    assert (again["posted"], again["rejected"]) == (1, 1)


def test_a_held_file_is_read_as_it_came_once_the_template_has_no_preprocessor(feedport):
    feedport.apply(template(file_name="other"), integration(failed_gate="hold"))
    assert send(feedport, XML, "pay.xml").report["status"] == "held"
    feedport.apply(template(preprocessor=None))

    report = send(feedport, XML, "pay.xml").report

    assert (report["posted"], report["output_feed_file"]) == (0, None)


def test_the_rejection_of_bad_xml_is_named_by_the_files_captures(feedport, tmp_path):
    feedport.apply(template(file_name=r"(?P<n>\d+)\.xml"), integration(response={"name": "${filename.n}.ack"}))

    feedport("run", "shop", feedport.write(XML[:-3], "7.xml"), "--response", tmp_path)

    assert "BX" in (tmp_path / "7.ack").read_text()


def test_a_stylesheet_cannot_make_a_workbook(feedport):
    assert "cannot make a workbook" in feedport.try_apply(template(format={"type": "excel"})).err
