"""One search engine: passages, keywords, vectors and their fusion."""
