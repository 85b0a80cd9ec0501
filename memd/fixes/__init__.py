"""Known fixes: finding the error in an output, offering its fix, and learning new ones.

`output` makes plain lines, `diagnosis` picks the errors, and `signatures` reduces each to what
stays when it returns. `lookup` and `matches` find its record, whose format is in `patterns`.

A change to how errors are read changes their signatures, but needs no migration: `Found.is_about`
reads an older pattern's description and examples again.
"""
