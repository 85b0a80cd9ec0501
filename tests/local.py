"""What the topics' services are handed, without a daemon around it."""

from memd.paths import Paths
from memd.search.model import Model
from memd.stores.config_file import ConfigFile
from memd.stores.open_stores import OpenStores
from memd.stores.watcher import Watcher
from memd.timers import Timers
from tests.harness import put, save_config


class Local:
    """Its config has the store `notes`, and no model. Its timers never fire."""

    def __init__(self, notes):
        self.notes = notes
        notes.mkdir()
        self.paths = Paths.from_environment()
        save_config(self.paths.config, self.notes, {})
        self.config = ConfigFile(self.paths)
        self.timers = Timers()
        self.watcher = Watcher()
        self.model = Model(self.config.value.search, self.paths.cache / "vectors")
        self.stores = OpenStores(self.paths, self.config, self.watcher, self.model)
        self.config.listeners.append(self.stores.arrange)
        self.watcher.start()
        self.stores.settle()

    def configure(self, **tables):
        """A table given here replaces the default of its name."""
        save_config(self.paths.config, self.notes, tables)
        self.stores.settle()

    def add(self, **texts):
        """Saves records in `notes`, by name, and waits for the index."""
        for name, text in texts.items():
            put(self.notes / f"{name}.md", text)
        self.stores.settle()

    def close(self):
        self.watcher.stop()
        self.stores.close()
