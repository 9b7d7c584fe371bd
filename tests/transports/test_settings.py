import subprocess
import sys

import pytest
from pydantic import ValidationError

from feedport.transports.registry import TRANSPORTS
from tests.transports.support import SETTINGS

SFTP = {"type": "sftp", "host": "127.0.0.1", "username": "acme", "password": "hush-hush"}


@pytest.mark.parametrize("name", sorted(TRANSPORTS))
def test_every_setting_is_described(name):
    assert all(field.description for field in TRANSPORTS[name].model_fields.values())


def test_scalars_may_arrive_as_text():
    settings = SETTINGS.validate_python(SFTP | {"port": "2222", "timeout_seconds": "1.5", "allow_ssh_rsa": "true"})
    assert (settings.port, settings.timeout_seconds, settings.allow_ssh_rsa) == (2222, 1.5, True)
    assert "hush-hush" not in repr(settings)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"password": None}, "either `password` or `private_key`"),
        ({"private_key": "hush-hush"}, "either `password` or `private_key`"),
        ({"passphrase": "hush-hush"}, "unlocks a `private_key`"),
        ({"host": "sftp://acme:hush-hush@127.0.0.1"}, "name or address alone"),
        ({"host": "127.0.0.1:22"}, "name or address alone"),
        ({"host_key": "hush-hush"}, "public key line"),
        ({"host_key": ["SHA256:short"]}, "public key line"),
        ({"host_key": "@revoked * ssh-ed25519 AAAAC3NzaC1lZDI1NTE5"}, "cannot be pinned"),
        ({"timeout_seconds": "0"}, "greater than 0"),
    ],
)
def test_a_wrong_setting_is_explained_without_showing_it(changes, message):
    with pytest.raises(ValidationError, match=message) as raised:
        SETTINGS.validate_python(SFTP | changes)
    assert "hush-hush" not in str(raised.value)


def test_settings_do_not_load_the_ssh_library():
    code = "import sys, feedport.transports.registry; sys.exit('asyncssh' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
