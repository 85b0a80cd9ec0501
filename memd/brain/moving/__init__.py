"""Carrying memory to another machine, and bringing it over from Boring."""
