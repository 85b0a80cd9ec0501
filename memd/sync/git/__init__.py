"""Git's objects and transports, on dulwich's plumbing. Only the worker process imports this."""
