"""What the code in a checkout says about records: outdated names, unmerged branches, ages."""
