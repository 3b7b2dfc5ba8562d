"""From a search to an honest answer: fresh seeds, a choice, and only then the test rows."""
