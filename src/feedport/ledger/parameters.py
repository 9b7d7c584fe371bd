"""What an integration may set about its process."""

from pydantic import Field

from feedport.core.settings import Settings


class Parameters(Settings):
    """Settings of the process."""

    auto_enrol: bool = Field(
        False, description="Activity: enrol a loyalty ID that is unknown, and open the account that a row needs."
    )
    match_fields: list[list[str]] = Field(
        [], description="Enrolment: sets of targets. A row that equals a member in all of one set is a duplicate."
    )
