"""Memory on its way in or out: exports, imports, and ingested documents."""
