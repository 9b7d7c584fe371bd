"""The partner's side of the four folders."""

import os

from tests.harness import HEADER, codes_in, example
from tests.posting.support import points

PICK_UP = ("run", "backend-points", "--json")


def lines(*rows):
    return "\n".join([HEADER, *rows, ""])


class Exchange:
    def __init__(self, feedport, remote):
        self.feedport, self.remote, self.root = feedport, remote, remote.root / "backend-points"
        (self.root / "inbound").mkdir(parents=True, exist_ok=True)
        self.connect()
        self.set()

    def connect(self, **changes):
        self.feedport.apply({"kind": "connection", "name": "exchange", "transport": self.remote.settings | changes})

    def set(self, *, input=None, **changes):
        usual = example("integration", "backend-points")["input"] | {"stable_seconds": 0}
        self.feedport.apply(points(input=usual | (input or {}), **changes))

    def put(self, path, content, modified=None):
        file = self.root / path
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        if modified:
            os.utime(file, (modified, modified))
        return file

    def send(self, name, *rows, modified=None):
        return self.put(f"inbound/{name}", lines(*rows), modified)

    def pick_up(self, *options):
        return self.feedport(*PICK_UP, *options)

    def files(self):
        return sorted(str(path.relative_to(self.root)) for path in self.root.rglob("*") if path.is_file())

    def names(self, folder):
        return [path.removeprefix(f"{folder}/") for path in self.files() if path.startswith(f"{folder}/")]

    def read(self, path):
        return (self.root / path).read_text()

    def codes(self, name):
        return codes_in(self.read(f"outbound/{name}"))

    def balance(self):
        return self.feedport.balances()["1001"]
