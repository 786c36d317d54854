"""The flags that several commands share."""

from dtviz.cli.flags.declared import CODE_FLAGS, FIT_FLAGS, PICTURE_FLAGS, SPLIT_FLAGS, TABLE_FLAGS
from dtviz.cli.flags.loading import LOAD_FLAGS

__all__ = ["CODE_FLAGS", "FIT_FLAGS", "LOAD_FLAGS", "PICTURE_FLAGS", "SPLIT_FLAGS", "TABLE_FLAGS"]
