"""Check a points file with Frictionless, and print how many errors it has. Usage: validate.py FILE"""

import sys
from pathlib import Path

from frictionless import Checklist, Resource, Schema

TYPES = {
    "pointsValue": {"type": "integer", "constraints": {"required": True}},
    "walletTransactionDate": {"type": "datetime"},
    "walletTransactionMeta": {"type": "object"},
    "accountTransactionMeta": {"type": "object"},
}

path = Path(sys.argv[1])
with path.open() as file:
    names = file.readline().strip().split(",")
schema = Schema.from_descriptor({"fields": [{"name": name, **TYPES.get(name, {"type": "string"})} for name in names]})
report = Resource(path.name, basepath=str(path.parent), schema=schema).validate(Checklist(), limit_errors=10**9)
print(report.stats["errors"])
