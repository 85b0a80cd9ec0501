"""What the code in a checkout says about records: outdated names, unmerged branches, ages.

The user's repository is only read: nothing is fetched or locked, and no hook or filter runs.
`upkeep` works in the background, and `caveats` answers from its conclusions, so that a hook never
waits for git. The first one in a checkout, or after a switch of branch, may therefore lack them.
"""
