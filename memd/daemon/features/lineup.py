"""All features, in the order in which they start."""

from memd.daemon.feature import Feature
from memd.daemon.features.admin import Admin
from memd.daemon.features.agents import AGENT_FEATURES
from memd.daemon.features.brain import BRAIN_FEATURES
from memd.daemon.features.code import CODE_FEATURES
from memd.daemon.features.events import Events
from memd.daemon.features.governance import GOVERNANCE_FEATURES
from memd.daemon.features.recall import Recall
from memd.daemon.features.records import Records
from memd.daemon.features.stores import Stores
from memd.daemon.features.sync import SYNC_FEATURES
from memd.daemon.features.upkeep import Upkeep

FEATURES: tuple[type[Feature], ...] = (
    Admin,
    *AGENT_FEATURES,
    Stores,
    Records,
    Recall,
    Events,
    Upkeep,
    *SYNC_FEATURES,
    *BRAIN_FEATURES,
    *GOVERNANCE_FEATURES,
    *CODE_FEATURES,
)
