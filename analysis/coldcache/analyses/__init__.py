"""Analyses, which turn measurements into answers."""
