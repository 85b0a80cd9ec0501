"""The daemon's parts: what each is handed, whom the stores tell, and what runs when."""

import threading

from memd.activity.service import Activities
from memd.checkout.service import Checkouts
from memd.code.service import CodeSearch
from memd.conversations.briefing import Briefing
from memd.conversations.counts import GivenCounts
from memd.conversations.service import Conversations
from memd.daemon.ssh_agent_finder import SshAgentFinder
from memd.daemon.subscriptions import Subscriptions
from memd.fixes.mined import MinedPatterns
from memd.fixes.observer import Observer
from memd.fixes.service import Fixes
from memd.paths import Paths
from memd.policy.agent_writes import AgentWrites
from memd.policy.review import ReviewQueue
from memd.policy.service import Policies
from memd.records.times import DAY
from memd.rubrics.scores import ScoreHistory
from memd.rubrics.service import Rubrics
from memd.search.collection import drop_others
from memd.search.model import Model
from memd.stores.adopt import Adopter
from memd.stores.catalog_upkeep import CatalogUpkeep
from memd.stores.config_file import ConfigFile
from memd.stores.feedback import Feedback
from memd.stores.open_stores import OpenStores
from memd.stores.records import Records
from memd.stores.registration import Registration
from memd.stores.store import Store
from memd.stores.watcher import Watcher
from memd.sync.conflicts import ConflictCopies
from memd.sync.farewell import Farewell
from memd.sync.history import RecordHistory
from memd.sync.invitations import Invitations
from memd.sync.other_syncers import reason_to_decline
from memd.sync.presence import Presence
from memd.sync.service import Sync
from memd.sync.sharing import Sharing
from memd.sync.team_changes import SharedChanges
from memd.teaching.service import Teachings
from memd.timers import Timers
from memd.transfer.service import Transfer


class App:
    """Keep `__init__` and `start` quick: no request is answered before they end."""

    def __init__(self, paths: Paths) -> None:
        self.paths = paths
        self.stopping = threading.Event()
        self.timers = timers = Timers()
        self.watcher = watcher = Watcher()
        self.config = config = ConfigFile(paths)
        self.model = model = Model(config.value.search, paths.cache / "vectors")
        self.stores = stores = OpenStores(paths, config, watcher, model)

        self.checkouts = checkouts = Checkouts(paths, config, stores, timers)
        self.given_counts = counts = GivenCounts(paths.state / "given-counts.json", timers)
        self.records = records = Records(stores, model, checkouts.branch_fields, counts.of)
        self.catalogs = CatalogUpkeep(stores, timers)
        self.subscriptions = Subscriptions(stores)
        self.code = CodeSearch(paths, config, watcher, model)

        self.sync = sync = Sync(paths, config, stores, timers)
        self.presence = Presence(stores, sync, timers)
        self.farewell = Farewell(sync)
        self.invitations = Invitations(paths, config, stores)
        self.sharing = Sharing(paths, config, stores, sync, self.invitations)
        self.conflicts = ConflictCopies(stores)
        self.history = RecordHistory(stores, sync)
        team_changes = SharedChanges(sync, self.history)
        self.activity = Activities(
            paths, stores, team_changes, timers, _git_user_name, checkouts.learn_authors
        )
        self.ssh_agent = SshAgentFinder(paths, stores)
        self.registration = Registration(paths, config, stores, sync.refuse_code)
        self.adopter = Adopter(paths, config, stores, self.registration, reason_to_decline)

        self.conversations = conversations = Conversations(paths, config, stores)
        self.briefing = Briefing(paths, stores, model, timers, checkouts.caveats_at)
        self.teachings = teachings = Teachings(paths, stores, records, model, conversations, timers)
        self.fixes = fixes = Fixes(paths, stores, model, _git_user_name)
        self.feedback = Feedback(stores, _git_user_name, fixes.count_verdict)
        mined = MinedPatterns(stores, fixes)
        self.observer = Observer(
            paths, stores, fixes, mined, conversations, self.stopping, teachings
        )

        self.policies = Policies(config, stores)
        agent_writes = AgentWrites(paths, stores)
        self.review = ReviewQueue([sync, agent_writes, mined, teachings])

        self.rubrics = Rubrics(paths, stores)
        self.scores = scores = ScoreHistory(paths.state / "quality.json", stores.lineage)
        self.transfer = Transfer(paths, config, stores, scores, fixes, conversations, agent_writes)

        config.listeners.append(self._follow_config)
        listeners = stores.listeners
        listeners.arranged += [
            self.catalogs.follow_config,
            sync.follow_config,
            checkouts.follow_config,
        ]
        listeners.closing += [sync.drop, fixes.signatures.drop]
        listeners.indexed += [
            self.subscriptions.note_change,
            self.catalogs.note_change,
            sync.note_change,
            fixes.signatures.note_change,
            checkouts.note_change,
            teachings.note_change,
        ]
        listeners.swapped = self.activity.recorder.note
        listeners.ask_review = agent_writes.ask_review
        listeners.edited = sync.note_edit

    def start(self) -> None:
        timers = self.timers
        self.model.embedder.start()
        self.watcher.start()
        timers.start()
        self.ssh_agent.find()  # before the first round, which hands the environment on
        self.stores.arrange(awaited=True)
        self.checkouts.start()
        self.teachings.start()

        timers.every(1, self._each_second)
        timers.every(5, self._rest_indexes)
        timers.every(30, self.ssh_agent.check)
        timers.every(30, self.sync.pool.trim)
        timers.every(60, self.stores.refresh)
        timers.every(60, self.conversations.prune)
        timers.every(300, self.code.keep_up)
        timers.every(DAY, self._drop_old_caches)
        timers.later(5, self.code.resume, "code roots")
        timers.later(5, self.conversations.prune, "prune conversations")
        timers.later(3600, self._drop_old_caches, "old caches")  # many daemons live under a day

    def settle(self) -> None:
        self.stores.settle()
        self.catalogs.settle()
        self.code.settle()
        self.checkouts.settle()
        self.model.embedder.settle()
        self.teachings.settle()
        self.conversations.settle()

    def stop(self) -> None:
        self.stopping.set()
        self.stores.stop_arranging()
        self.timers.stop()
        self.code.stop()
        self.activity.close()
        self.checkouts.stop()
        self.conversations.close()
        self.briefing.save()
        self.given_counts.save()
        self.sync.stop()
        self.model.stop()
        self.watcher.stop()
        self.stores.close()

    def _follow_config(self) -> None:
        self.model.configure(self.config.value.search)
        self.stores.arrange()
        self.code.follow_config()
        self.timers.later(5, self.conversations.prune, "prune conversations")

    def _each_second(self) -> None:
        self.config.poll()
        for store in self.stores.all():
            store.recover_late_words()

    def _rest_indexes(self) -> None:
        for index in (*(store.index for store in self.stores.all()), *self.code.indexes()):
            index.rest()

    def _drop_old_caches(self) -> None:
        in_use = {store.index.folder for store in self.stores.all()}
        drop_others(self.paths.cache / "stores", in_use)
        self.model.embedder.trim_cache()


def _git_user_name(store: Store | None) -> str:
    """As in the store's commits: a project may know its user by another name."""
    from memd.sync.git.settings import Settings  # slow to import, and seldom needed

    folders = (store.spec.project_folder, *store.spec.user_folders) if store else ()
    project = next((str(folder) for folder in folders if folder), None)
    return Settings(project).identity().rpartition(" <")[0]
