"""Setting the policy, and the changes that wait for review under it."""
