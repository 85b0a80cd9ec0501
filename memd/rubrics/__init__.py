"""Rubrics: checklists to score a checkout against, and the history of the scores."""
