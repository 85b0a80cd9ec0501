"""Code search, on top of the search engine."""
