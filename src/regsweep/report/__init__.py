"""The report, and the audit that the terminal repeats."""
