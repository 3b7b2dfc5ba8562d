"""From a search to an honest answer: fresh seeds, a choice on validation data, and only then the test rows."""
