"""Git's objects and transports, on dulwich's plumbing. They run in the worker process."""
