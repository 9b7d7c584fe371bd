"""Stored keys must never change, so one is worked out here as docs/guarantees.md describes it."""

import hashlib
import io

import polars as pl

from tests.posting.support import sql


def halves(*parts):
    digest = hashlib.sha256("\0".join(map(str, parts)).encode()).digest()
    return int.from_bytes(digest[:8]), int.from_bytes(digest[8:16])


def test_the_key_of_a_row_that_sets_a_value(feedport):
    tier = {"name": "tier", "target": "segment", "from_file": False, "default": "gold"}
    fields = [{"name": "member", "target": "loyaltyId"}, tier]
    template = {"kind": "template", "name": "gold", "process": "segments", "fields": fields}
    feedport.apply(template, {"kind": "integration", "name": "gold", "template": "gold"})
    run = feedport.run("gold", feedport.write("member\n1001\n")).report["run"]

    ((partner, data),) = sql(feedport, "SELECT partner_id, data FROM segments WHERE kind = 'keys' AND run_id = ?", run)

    high, low = halves(partner, 'segments/ledger{"target":"segment","default":"gold"}', "r", "1001")
    digest = hashlib.sha256(f"{high},{low}\n".encode()).hexdigest()
    assert pl.read_parquet(io.BytesIO(data)).select("key_high", "key_low").rows() == [halves(high, low, digest)]
