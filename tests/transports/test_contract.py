"""What every transport must do."""

import asyncio
import io
import os
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from feedport.core.errors import BadSetup, PassingFault
from feedport.transports.base import NameTaken, RemoteFile
from tests.transports.support import contents, fetch, fill, opened

both_renames = pytest.mark.parametrize("replace", [False, True])


@pytest.fixture
def transport(remote):
    with opened(remote) as transport:
        yield transport


def test_only_regular_files_are_listed_described_or_read(transport, remote):
    fill(remote.root, {"a.csv": "abc"})
    os.utime(remote.root / "a.csv", (0, 1_700_000_000))
    (remote.root / "folder").mkdir()
    (remote.root / "link").symlink_to("a.csv")
    os.mkfifo(remote.root / "pipe")

    expected = RemoteFile("a.csv", 3, 1_700_000_000 * 10**9)
    assert transport.files("") == transport.files("/") == [expected]
    assert transport.stat("a.csv") == transport.stat("/a.csv") == expected
    for path in ("folder", "link", "pipe", "absent", "absent/a.csv", "a.csv/b.csv"):
        assert transport.stat(path) is None
        with pytest.raises(PassingFault, match="no such file"):
            fetch(transport, path)


def test_k03_a_long_listing_is_complete(transport, remote):
    fill(remote.root, {f"{number}.csv": "" for number in range(2500)})
    assert len(transport.files("")) == 2500


def test_k04_a_listing_is_never_cached(transport, remote):
    assert transport.files("") == []
    fill(remote.root, {"a.csv": ""})
    assert [file.name for file in transport.files("")] == ["a.csv"]


@pytest.mark.parametrize("name", [b"caf\xe9.csv", "café 表.csv".encode(), b"[a]*?\\.csv", b"two\nlines"])
def test_any_listed_name_can_be_fetched_and_shown(transport, remote, name):
    fill(remote.root, {os.fsdecode(name): "abc"})
    (file,) = transport.files("")
    assert fetch(transport, file.name) == b"abc"
    assert transport.locate(file.name).isprintable()


@pytest.mark.parametrize("size", [0, 1, 65536, 65537, 9_000_001])
def test_a_file_travels_unchanged(transport, remote, size):
    data = random.Random(size).randbytes(size)
    fill(remote.root, {"a.bin": "an older and longer file"})
    transport.upload("a.bin", io.BytesIO(data))
    assert (remote.root / "a.bin").read_bytes() == data
    assert fetch(transport, "a.bin") == data


@pytest.mark.parametrize("error", [FileNotFoundError(), TimeoutError(), ValueError()])
def test_the_callers_own_error_comes_through(transport, remote, error):
    class Broken(io.BytesIO):
        def read(self, _):
            raise error

    (remote.root / "a.bin").write_bytes(bytes(3_000_000))
    with pytest.raises(type(error)) as in_download:
        transport.download("a.bin", Broken().read)
    with pytest.raises(type(error)) as in_upload:
        transport.upload("b.bin", Broken())
    assert in_download.value is in_upload.value is error
    assert len(fetch(transport, "a.bin")) == 3_000_000


@both_renames
def test_a_rename_moves_a_file(transport, remote, replace):
    fill(remote.root, {"a.csv": "new"})
    transport.make_folder("done/today")
    transport.make_folder("/done/today/")
    transport.rename("a.csv", "done/today/b.csv", replace=replace)
    assert contents(remote.root) == {"done/today/b.csv": "new"}


def test_a_rename_replaces_only_when_told_to(transport, remote):
    fill(remote.root, {"r.tmp": "new", "r.csv": "old"})
    with pytest.raises(NameTaken):
        transport.rename("r.tmp", "r.csv")
    assert contents(remote.root) == {"r.tmp": "new", "r.csv": "old"}
    transport.rename("r.tmp", "r.csv", replace=True)
    assert contents(remote.root) == {"r.csv": "new"}


@both_renames
@pytest.mark.parametrize("target", ["r.csv", "free.csv"])
def test_renaming_a_missing_file_is_a_passing_fault(transport, remote, target, replace):
    fill(remote.root, {"r.csv": "old"})
    with pytest.raises(PassingFault, match=r"r\.tmp: there is no such file"):
        transport.rename("r.tmp", target, replace=replace)
    assert contents(remote.root) == {"r.csv": "old"}


def test_a_missing_folder_is_a_bad_setup(transport, remote):
    fill(remote.root, {"a.csv": ""})
    for call in (
        lambda: transport.files("absent"),
        lambda: transport.upload("absent/a.csv", io.BytesIO()),
        lambda: transport.rename("a.csv", "absent/a.csv"),
        lambda: transport.rename("a.csv", "absent/a.csv", replace=True),
    ):
        with pytest.raises(BadSetup, match="absent: there is no such folder"):
            call()


def test_files_and_folders_never_replace_each_other(transport, remote):
    fill(remote.root, {"a.csv": "abc"})
    transport.make_folder("folder")
    with pytest.raises(BadSetup, match="not a folder"):
        transport.make_folder("a.csv/below")
    with pytest.raises(BadSetup):
        transport.rename("a.csv", "folder", replace=True)
    assert contents(remote.root) == {"a.csv": "abc"}


def test_deleting_twice_is_no_fault(transport, remote):
    fill(remote.root, {"a.csv": ""})
    transport.delete("a.csv")
    transport.delete("a.csv")
    assert contents(remote.root) == {}


@pytest.mark.parametrize("path", ["../a.csv", "/in/../../a.csv", "a.csv\0"])
def test_no_path_leaves_the_root(remote, path):
    (remote.root / "root").mkdir()
    fill(remote.root, {"a.csv": "outside", "root/b.csv": "inside"})
    with opened(remote, path=str(remote.root / "root")) as transport:
        for call in (
            transport.files,
            transport.stat,
            transport.delete,
            transport.make_folder,
            lambda path: fetch(transport, path),
            lambda path: transport.upload(path, io.BytesIO()),
            lambda path: transport.rename(path, "c.csv"),
            lambda path: transport.rename("b.csv", path, replace=True),
        ):
            with pytest.raises(BadSetup, match="inside the connection"):
                call(path)
    assert contents(remote.root) == {"a.csv": "outside", "root/b.csv": "inside"}


def test_threads_can_share_a_connection(transport):
    def round_trip(number):
        transport.upload(f"{number}.csv", io.BytesIO(bytes(number)))
        return len(fetch(transport, f"{number}.csv"))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(round_trip, range(12))) == list(range(12))


def test_a_caller_may_have_an_event_loop_running(remote):
    async def look():
        with opened(remote) as transport:
            return transport.files("")

    assert asyncio.run(look()) == []
