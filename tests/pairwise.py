"""Chooses a few cases in which every feasible pair of values meets."""

import itertools
import random


def pairs_in(case):
    return set(itertools.combinations(case.items(), 2))


def feasible_cases(factors, is_feasible):
    cases = (
        dict(zip(factors, values, strict=True)) for values in itertools.product(*factors.values())
    )
    return [case for case in cases if is_feasible(case)]


def cover_pairs(cases, seed):
    """Takes the case that adds the most pairs, again and again. The seed breaks ties."""
    candidates = [(case, pairs_in(case)) for case in random.Random(seed).sample(cases, len(cases))]
    missing, chosen = set().union(*(pairs for _, pairs in candidates)), []
    while missing:
        case, pairs = max(candidates, key=lambda candidate: len(candidate[1] & missing))
        chosen.append(case)
        missing -= pairs
    return chosen
