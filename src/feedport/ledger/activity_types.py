"""The programme's own kinds of activity."""

from feedport.core.settings import Settings


class ActivityTypeSettings(Settings):
    pass
