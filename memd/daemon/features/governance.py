"""The policy and its review queue, rubrics and quality, and moving to another machine."""

from memd.daemon.feature import Feature
from memd.daemon.features.moving import Moving
from memd.daemon.features.policy import Policies
from memd.daemon.features.quality import Quality, Rubrics
from memd.daemon.features.review import AgentWrites, Review

GOVERNANCE_FEATURES: tuple[type[Feature], ...] = (
    Policies,
    AgentWrites,
    Review,
    Rubrics,
    Quality,
    Moving,
)
