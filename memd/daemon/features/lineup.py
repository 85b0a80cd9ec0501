"""All features, in the order in which they start."""

from memd.daemon.feature import Feature
from memd.daemon.features.admin import Admin
from memd.daemon.features.adopt import Adopt
from memd.daemon.features.boring import BoringImport
from memd.daemon.features.code import Code
from memd.daemon.features.conversations import Conversations
from memd.daemon.features.events import Events
from memd.daemon.features.hooks import Hooks
from memd.daemon.features.ingest import Ingest
from memd.daemon.features.learning import Learning
from memd.daemon.features.mined import MinedPatterns
from memd.daemon.features.moving import Moving
from memd.daemon.features.patterns import Patterns
from memd.daemon.features.policy import Policies
from memd.daemon.features.quality import Quality, Rubrics
from memd.daemon.features.recall import Recall
from memd.daemon.features.records import Records
from memd.daemon.features.review import AgentWrites, Review
from memd.daemon.features.share import Share
from memd.daemon.features.stores import Stores
from memd.daemon.features.surroundings import SocketGuard, SshAgent
from memd.daemon.features.sync_history import Clashes, History
from memd.daemon.features.sync_rounds import Sync
from memd.daemon.features.upkeep import Upkeep

FEATURES: tuple[type[Feature], ...] = (
    *(Admin, SocketGuard, SshAgent, Hooks, Adopt),
    *(Stores, Records, Recall, Events, Upkeep),
    *(Sync, Share, Clashes, History),
    *(Patterns, MinedPatterns, Learning, Conversations),
    *(Policies, AgentWrites, Review, Rubrics, Quality, Moving, BoringImport),
    *(Code, Ingest),
)
