"""The search: its best trials, the score against each searched key, and its history.

Only trials that ran to the end show their final score. The others appear in lanes, or at one
epoch that all reached.
"""

import itertools
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from ..analysis.evidence import Evidence, Side, final_scores, spell
from ..analysis.wording import count
from ..config.catalogue import REGULARISERS, is_off, regulariser_of
from ..config.space import Choices, Dimension
from ..results.runs import Run
from .axes import Axis, Place, ScoreAxis, span_of
from .blocks import ARM_COLOURS, Block, Figure, Gallery
from .charts import WIDTH, Chart
from .svg import BLUE, GREY, INK, PURPLE, RED, Style
from .trials import tabulate_best_trials

CHOSEN = Style("chosen among the finalists", INK, "diamond")
DIVERGED = Style("diverged", RED, "cross")
_STATES = {
    "pruned": Style("pruned", GREY, "dot", 0.7),
    "complete": Style("ran to the end", BLUE, "dot", 0.75),
    "diverged": DIVERGED,
    "failed": Style("failed", PURPLE, "square"),
}
_MEANINGS = {key: regulariser.label for key, regulariser in REGULARISERS.items()}
_MEANINGS |= dict.fromkeys(("train.lr_multiplier", "train.base_lr"), "learning rate")
_MAX_PRUNED_LANES = 3


def show_search(evidence: Evidence) -> list[Block]:
    trials = evidence.trials_of(evidence.regularised)
    if len(evidence.trials) < 2:
        return []
    blocks: list[Block] = [tabulate_best_trials(evidence)]
    final = final_scores(trials)
    caption = (
        f"The {count(len(final), 'regularised trial')} that ran to the end. "
        "The search moves all keys at once and favours what did well, so a trend here is a hint, "
        "not a controlled experiment."
    )
    blocks.append(_plot_keys(evidence, "Score against each setting", caption, final))
    scored = [trial for trial in trials if trial.state in ("complete", "pruned") and trial.val]
    stops = [len(trial.val) for trial in scored if trial.state == "pruned"]
    if stops:
        epoch = min(stops)
        early = {trial.name: trial.val[:epoch][-1] for trial in scored}
        title = f"The same with the pruned trials: all {len(early):,} at epoch {epoch}"
        caption = (
            "An early epoch favours fast learners and weak regularisers. "
            "Do not compare these with final scores."
        )
        blocks.append(replace(_plot_keys(evidence, title, caption, early), is_folded=True))
    return [*blocks, _show_history(evidence)]


def _plot_keys(evidence: Evidence, title: str, caption: str, scores: dict[str, float]) -> Gallery:
    """Plots some trials' scores, by name, against each key. Diverged trials have a lane."""
    trials = [
        t
        for t in evidence.trials_of(evidence.regularised)
        if t.name in scores or t.state == "diverged"
    ]
    lanes = ["diverged"] if len(trials) > len(scores) else []
    y = ScoreAxis.fit(
        f"validation {evidence.metric}", list(scores.values()), evidence.objective, lanes
    )
    heights = {
        trial.name: y.place(scores[trial.name]) if trial.name in scores else "diverged"
        for trial in trials
    }
    groups = {
        style: [trial for trial in trials if trial.state == state]
        for state, style in _STATES.items()
    }
    groups[CHOSEN] = [trial for trial in trials if trial.trial == evidence.regularised.choice.trial]
    dimensions = evidence.study.config.space.dimensions
    figures = []
    for key in sorted(dimensions, key=lambda key: (regulariser_of(key) not in _MEANINGS, key)):
        dimension = dimensions[key]
        if isinstance(dimension, Choices) and len(dimension.choices) < 2:
            continue
        x, place = _key_axis(key, dimension, [trial for trial in trials if key in trial.params])
        chart = Chart(f"Score against {key}", x, y.axis, (325, 200))
        for style, group in groups.items():
            members = [trial for trial in group if key in trial.params]
            points = [(place(trial), heights[trial.name]) for trial in members]
            shifts = [_scatter(trial, place(trial)) for trial in members]
            chart.draw(points, style, shifts)
        figures.append(Figure(key, chart.svg(), _MEANINGS.get(regulariser_of(key), "")))
    return Gallery(
        title,
        caption,
        figures,
        [style for style, members in groups.items() if members],
        n_columns=3,
    )


def _scatter(trial: Run, place: Place) -> float:
    """Spreads out the trials in one slot, so that they do not hide each other."""
    return (trial.trial * 0.618 % 1 - 0.5) * 22 if isinstance(place, str) else 0.0


def _key_axis(
    key: str, dimension: Dimension, trials: Sequence[Run]
) -> tuple[Axis, Callable[[Run], Place]]:
    if isinstance(dimension, Choices):
        names = tuple(dict.fromkeys(spell(key, choice) for choice in dimension.choices))
        return Axis(before=names), lambda trial: spell(key, trial.params[key])

    def place(trial: Run) -> Place:
        value = trial.params[key]
        return "off" if dimension.or_off and is_off(key, value) else value

    numbers = [value for value in map(place, trials) if not isinstance(value, str)]
    span = span_of([dimension.low, dimension.high, *numbers], dimension.log)
    slots = ("off",) if dimension.or_off else ()
    return Axis("", span, log=dimension.log, whole=dimension.integer, before=slots), place


def _show_history(evidence: Evidence) -> Gallery:
    trials = evidence.trials
    stops = sorted({trial.epochs for trial in trials if trial.state == "pruned"}, reverse=True)
    pruned = {
        epoch: f"pruned at {epoch}" if len(stops) <= _MAX_PRUNED_LANES else "pruned"
        for epoch in stops
    }
    lanes = [
        *dict.fromkeys(pruned.values()),
        *sorted({"diverged", "failed"} & {trial.state for trial in trials}),
    ]
    scores = list(final_scores(trials).values())
    y = ScoreAxis.fit(f"validation {evidence.metric}", scores, evidence.objective, lanes)
    searched = [side for side in evidence.sides if side is not evidence.current]
    figures = [_draw_history(evidence, side, y, pruned) for side in searched]
    legend = [
        style for state, style in _STATES.items() if any(trial.state == state for trial in trials)
    ]
    caption = (
        "A trial that stopped short has no final score, "
        "so it lies in a lane that says how it ended."
    )
    return Gallery(
        "History of the search",
        caption,
        figures,
        [*legend, Style("best so far", INK, "line"), CHOSEN],
    )


def _draw_history(evidence: Evidence, side: Side, y: ScoreAxis, pruned: dict[int, str]) -> Figure:
    def height(trial: Run) -> Place:
        if trial.state == "complete" and trial.value is not None:
            return y.place(trial.value)
        return pruned[trial.epochs] if trial.state == "pruned" else trial.state

    trials = evidence.trials_of(side)
    last = evidence.trials[-1].trial
    title = f"{side.choice.arm.capitalize()} arm"
    chart = Chart(
        f"History of the {title.lower()}",
        Axis("trial", span_of([0, last]), whole=True),
        y.axis,
        (WIDTH, 270),
    )
    done = [
        (trial.trial, trial.value)
        for trial in trials
        if trial.state == "complete" and trial.value is not None
    ]
    records = itertools.accumulate(
        (value for _, value in done), lambda *pair: min(pair, key=evidence.objective.loss)
    )
    stretches = itertools.pairwise([*(number for number, _ in done), last])
    steps = [
        (end, y.place(record))
        for record, ends in zip(records, stretches, strict=True)
        for end in ends
    ]
    chart.draw(steps, Style("best so far", INK, "line", 0.6))
    colour = ARM_COLOURS[side.choice.arm]
    styles = _STATES | {"complete": replace(_STATES["complete"], colour=colour)}
    for state, style in styles.items():
        chart.draw(
            [(trial.trial, height(trial)) for trial in trials if trial.state == state], style
        )
    chart.draw(
        [(trial.trial, height(trial)) for trial in trials if trial.trial == side.choice.trial],
        CHOSEN,
    )
    ends = Counter(trial.state for trial in trials)
    note = ", ".join(f"{number:,} {state}" for state, number in sorted(ends.items()))
    return Figure(title, chart.svg(), note)
