"""regsweep: which regularisers help, how much of each, and whether the gain is real."""
