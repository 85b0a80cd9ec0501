"""Who changed which record, and when: in the team's history, and on this machine."""
