"""Markdown, figures and terminal output. No statistic is computed here."""
