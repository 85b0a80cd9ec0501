"""Sharing a store through a git remote. Start with `round`, which is one fetch, merge and push.

Each store has a private bare repository. Only workers open it or reach a remote, and only the
daemon writes to a store.

- In the daemon: `service` and `synced_store` run rounds when `schedule` and `turns` say so;
  `sharing` and `manifest` join and leave; `status` and `reasons` tell the user.
- In a worker: `folder` surveys the disk, `plan` decides each file, `outgoing_filter` and `holds`
  keep back what must not go, and `sender` pushes. `git/` stands on dulwich's plumbing alone.
- What is remembered: `ledger`, `bookmark` and `history_index`.

A file's base moves only as far as both sides got: to the result if both have it, to the remote's
version if only the disk got the result, and to the disk's if only the remote did.

What happens after a mishap:

- A crash during the push: the next fetch shows whether the intent's commit landed.
- A crash amid the writes: a file that lacks some of the team's changes is merged again. So a pulled
  line that is corrected before the next round comes back beside its correction.
- The daemon is killed: its worker holds the store's lock and gets three seconds to end its push.
- The folder is restored from a backup: its bookmark is behind the ledger, or most files have new
  stamps. Every loss is held.
- The ledger is lost or restored: the bookmark is ahead of it, and gives it the bases.
- There are no bases: a file that equals an earlier version of its path has that as its base.
  Otherwise the sides are united.
- The remote is new or empty: only bases from the history that it shares with the old one are kept,
  so nothing looks deleted.
- The private repository is damaged: it is thrown away and fetched again.
- A teammate's clock is ahead: ancestry comes from parents alone.
- The remote has a lock file: that is reported, and never cleared.
"""
