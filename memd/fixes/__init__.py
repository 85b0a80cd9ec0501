"""Known fixes: finding the error in an output, offering its fix, and learning new ones."""
