"""What Feedport shows a server to sign in."""

from collections.abc import Sequence

import asyncssh

from feedport.core.errors import BadSetup
from feedport.transports.sftp.settings import SftpSettings


class PasswordClient(asyncssh.SSHClient):
    """Gives the password at most once by each method, because repeats lock accounts."""

    def __init__(self, settings: SftpSettings) -> None:
        password = settings.password.get_secret_value() if settings.password is not None else None
        self._for_request = self._for_prompt = password

    def password_auth_requested(self) -> str | None:
        password, self._for_request = self._for_request, None
        return password

    def kbdint_auth_requested(self) -> str | None:
        return None if self._for_prompt is None else ""

    def kbdint_challenge_received(
        self, name: str, instructions: str, lang: str, prompts: Sequence[tuple[str, bool]]
    ) -> list[str] | None:
        if not prompts:
            return []
        # The prompt may be in any language, so its words are not looked at.
        password, self._for_prompt = self._for_prompt, None
        return [password] if password is not None and len(prompts) == 1 else None


def load_keys(settings: SftpSettings) -> list[asyncssh.SSHKeyPair]:
    if settings.private_key is None:
        return []
    key = _import_key(settings.private_key.get_secret_value(), settings)
    pairs = list(asyncssh.load_keypairs([key]))
    if settings.allow_ssh_rsa and key.algorithm == b"ssh-rsa":
        # Some servers announce SHA-2 signatures and then take only SHA-1, so the key is offered both ways.
        (with_sha1,) = asyncssh.load_keypairs([key])
        with_sha1.sig_algorithms = (b"ssh-rsa",)
        pairs.append(with_sha1)
    return pairs


def _import_key(text: str, settings: SftpSettings) -> asyncssh.SSHKey:
    passphrase = settings.passphrase.get_secret_value() if settings.passphrase else None
    try:
        return asyncssh.import_private_key(text.lstrip("\ufeff").strip() + "\n", passphrase)
    except ValueError as error:
        raise BadSetup(
            f"`private_key` cannot be read ({error})",
            at=settings.url,
            remedy="Give the whole text of the private key, in OpenSSH or PEM format, and check `passphrase`.",
        ) from error
