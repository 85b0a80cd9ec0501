"""The rules and corrections that people give their agents in passing."""
