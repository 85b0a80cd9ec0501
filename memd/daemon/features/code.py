from memd.daemon.feature import Feature

CODE_FEATURES: tuple[type[Feature], ...] = ()
