"""Settings for maps that outlast a run."""

from pathlib import Path

from meem_nav.settings.group import Group


class MapSettings(Group):
    """Files in map_server's format. A relative path starts at the file that gives it."""

    load: Path | None = None
    """A map to start from: one that this stack saved, or your own."""
    keep_out: Path | None = None
    """A mask whose occupied cells the robot never enters."""
