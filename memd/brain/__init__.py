"""What memd learns and enforces: patterns, conversations, rubrics and policy."""
