"""What reaches a terminal or a pipe."""

import os
import pty
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.harness import row

NASTY = "x\x1b[2J\x07\x9b31m\x7f\ry"


def assert_plain(*results):
    for result in results:
        assert "31m" in result.out + result.err
        assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", result.out + result.err)


def start(feedport, *arguments, **streams):
    env = {**os.environ, "FEEDPORT_HOME": str(feedport.home), "TERM": "xterm"}
    env.pop("PYTHONUNBUFFERED", None)
    return subprocess.Popen([sys.executable, "-m", "feedport", *map(str, arguments)], env=env, **streams)


def test_control_characters_in_cells_never_reach_the_terminal(feedport):
    path = feedport.points_file(row(NASTY), row(points=NASTY))
    feedport.run("backend-points", path)
    checked = feedport("check", "backend-points", path)
    assert checked.report["walletId"] == NASTY
    assert_plain(checked, feedport("runs", "show", 2), feedport("runs", "show", 2, "--json"))


def test_control_characters_in_a_file_name_or_header_never_reach_the_terminal(feedport):
    path = feedport.write(f"{NASTY}\n", f"{NASTY}\n\udcff.csv")
    commands = [["run", "members", path], ["check", "members", path], ["runs", "list"], ["runs", "show", 2]]
    assert_plain(*(feedport(*command) for command in [*commands, ["runs", "logs", 2]]))


def test_control_characters_in_a_members_id_never_reach_the_terminal(feedport):
    feedport.run("members", feedport.write("walletId\nx\x9b31m\n"))
    assert "\x9b" not in feedport("balances").out


def commands(feedport):
    path = feedport.points_file(row(), row("9"))
    return [["check", "backend-points", path], ["run", "backend-points", path], ["runs", "show", 2], ["balances"]]


def test_output_to_a_reader_that_has_gone_gives_no_traceback(feedport):
    for command in commands(feedport):
        reading, writing = os.pipe()
        os.close(reading)
        process = start(feedport, *command, stdout=writing, stderr=subprocess.PIPE)
        os.close(writing)
        assert process.communicate()[1] == b""
    assert feedport.balances()["1001"] == 10


def test_long_output_piped_to_head_gives_no_traceback(feedport):
    path = feedport.points_file(*[row()] * 5000)
    with start(feedport, "check", "backend-points", path, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b'{"walletId"')
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="this system has no device that is always full")
def test_output_to_a_full_disk_gives_a_message(feedport):
    with Path("/dev/full").open("wb") as full:
        process = start(feedport, "balances", stdout=full, stderr=subprocess.PIPE)
    (message,) = process.communicate()[1].decode().splitlines()
    assert "No space left on device" in message
    assert process.returncode == 1


def test_a_terminal_gets_a_progress_bar_that_stays_out_of_the_output(feedport):
    screen, terminal = pty.openpty()
    path = feedport.points_file(row(), name="[red]a.csv")
    process = start(feedport, "run", "backend-points", path, "--json", stdout=subprocess.PIPE, stderr=terminal)
    os.close(terminal)
    shown = b""
    with suppress(OSError):  # Linux ends a terminal's output with an error.
        while data := os.read(screen, 4096):
            shown += data
    os.close(screen)
    assert re.fullmatch(rb'{"run": 2, [^\n]*}\n', process.communicate()[0])
    assert re.search(rb"Posting \[red\]a.csv.*100%", shown)


def test_output_is_utf_8_in_any_locale(feedport):
    env = {"LC_ALL": "C", "PYTHONIOENCODING": "ascii"}
    process = feedport.start("check", "members", feedport.write("walletId\nJosé\n"), env=env, encoding="utf-8")
    assert '"José"' in process.communicate()[0]
