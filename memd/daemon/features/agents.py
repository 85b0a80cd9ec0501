from memd.daemon.feature import Feature
from memd.daemon.features.adopt import Adopt
from memd.daemon.features.hooks import Hooks
from memd.daemon.features.surroundings import SocketGuard, SshAgent

AGENT_FEATURES: tuple[type[Feature], ...] = (SocketGuard, SshAgent, Hooks, Adopt)
