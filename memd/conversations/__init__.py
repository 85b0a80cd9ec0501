"""Agents' conversations: the log of them, and the records that each is given."""
