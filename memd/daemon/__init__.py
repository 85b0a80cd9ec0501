"""The running service: the only place that wires the other packages together."""
