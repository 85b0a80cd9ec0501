from memd.daemon.feature import Feature

GOVERNANCE_FEATURES: tuple[type[Feature], ...] = ()
