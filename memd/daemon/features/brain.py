from memd.daemon.feature import Feature

BRAIN_FEATURES: tuple[type[Feature], ...] = ()
