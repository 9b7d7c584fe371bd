"""The custom activity process."""

from typing import ClassVar

from feedport.ledger.activity import Activity


class CustomActivity(Activity):
    """Records an activity of one of the programme's own types."""

    name: ClassVar[str] = "custom_activity"
