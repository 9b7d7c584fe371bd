"""The custom activity process."""

from typing import ClassVar

from feedport.ledger.activity import Activity
from feedport.ledger.process import Target


class CustomActivity(Activity):
    """Records an activity of one of the programme's own types."""

    name: ClassVar[str] = "custom_activity"
    targets: ClassVar[dict[str, Target]] = {
        **Activity.targets,
        "attributes": Target(
            "An attribute of the activity's type, as `attributes.NAME`.",
            ("string", "integer", "number", "boolean", "date", "json"),
            is_open=True,
        ),
    }
