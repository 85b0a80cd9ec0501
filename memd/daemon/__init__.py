"""The running service: the only place that wires the other packages together.

Its threads:

- `request`, one for each connection, runs handlers, which are plain blocking code.
- `watcher` turns file events into hints, renews the watches, and starts the looks that are due.
- `indexer`, none at rest and up to eight, reconciles one index with its folder.
- `embedder` loads and unloads the model, and `embedding` makes vectors at low priority.
- `meaning` embeds a query while its words are looked up.
- `scribe` writes the log of conversations, so that no hook waits for that.
- `checkout` runs git on the user's repositories, at low priority.
- `sync`, one for each round under way, waits for a worker and does its writes.
- A small pool runs the timed jobs that `App.start` lists, and the catalogs' upkeep.

A thread that holds a lock takes only those further down:

1. A topic's lock around a whole task: a round, an import, a review, a verdict, keeping a lesson,
   deciding a suggestion, writing the journal of activity, looking at a checkout.
2. `ConfigFile.lock`, under which stores open and close.
3. `CodeSearch`'s list of roots, then `Model`'s list of indexes.
4. A `FolderIndexer`'s lock for a whole scan, then its lock for one batch. The listeners of a change
   run under that, so they only take note.
5. What a store's `Catalogs` or sync's `Edits` remember.
6. `StoreWriter`'s lock. The `change` that it applies must neither search nor open a store.
7. `Collection.lock`. `reading` takes several in a fixed order. None is held while a query waits for
   its vector.
8. The embedder's backlog, a store's `Shortlist`, and `Lineage`'s list of repositories.
9. `Watcher`'s lock, then that of `Looks`.

Tables that many threads read, such as `OpenStores.by_name`, are replaced whole and need no lock.
"""
