from memd.daemon.feature import Feature

AGENT_FEATURES: tuple[type[Feature], ...] = ()
