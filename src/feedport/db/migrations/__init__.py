"""Alembic migrations. They run when a database that is behind is first opened."""

from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError

from feedport.core.errors import BadSetup


def configuration(connection: sa.Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    return config


def upgrade(connection: sa.Connection, at: str) -> None:
    try:
        command.upgrade(configuration(connection), "head")
    except CommandError as error:
        raise BadSetup("a later version of Feedport wrote this database", at=at, remedy="Upgrade Feedport.") from error
