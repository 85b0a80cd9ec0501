"""Everything that a team does with a store."""

from memd.daemon.feature import Feature
from memd.daemon.features.share import Share
from memd.daemon.features.sync_history import Clashes, History
from memd.daemon.features.sync_rounds import Sync

SYNC_FEATURES: tuple[type[Feature], ...] = (Sync, Share, Clashes, History)
