"""The records in a results folder. docs/reproducibility.md lists the files."""

from typing import Any, Literal

from pydantic import Field

from ..config import Config
from ..config.schema import TrackingConfig
from ..core.record import Record
from ..data.description import DataDescription
from ..scoring.objective import Objective
from .comparison import Comparison
from .effects import Effect, StandIn
from .runs import Run
from .scores import Choice, Current, Difference, Verdict

# Raise this, and add a step to `migrations`, whenever a stored record changes its shape.
FORMAT = 3


class Exported(Record):
    """The model in `model/`: the mean prediction of the members of `runs`, or the first alone."""

    arm: str
    kind: Literal["ensemble", "single", "refit"]
    params: dict[str, Any]
    runs: tuple[str, ...]
    n_networks: int
    test: dict[str, float]


class Rule(Record):
    """What the trials that ran to the end show of the dropout paper's learning-rate rule.

    Attributes:
        best_multiplier: The winner's `train.lr_multiplier`, whatever its optimiser.
        high_rate: The best validation score of SGD with original-scaling dropout, max-norm and
            a multiplier of 10–100.
        high_momentum: The same, with momentum of 0.95 or more and a multiplier below 10.
        better_recipe: Which of those two scored better.
        winner_recipe: Which of them the winner follows, if either.
        dropout_lr: The rate of the best trial with SGD and original-scaling dropout.
        baseline_lr: The rate of the baseline's best trial with SGD.
        held: Whether the ratio of those rates is from 10 to 100. None if the trials cannot tell.
    """

    best_multiplier: float
    high_rate: float | None
    high_momentum: float | None
    better_recipe: Literal["high rate", "high momentum"] | None
    winner_recipe: Literal["high rate", "high momentum"] | None
    dropout_lr: float | None
    baseline_lr: float | None
    measured_multiplier: float | None
    held: bool | None


class Summary(Record):
    """summary.json.

    Attributes:
        best: The best regularised settings. What is recommended is `exported`, which may instead
            have the settings of `baseline` or `current`.
        difference: `best` minus `baseline`, for single networks. The verdict rests on it, but is
            never "better" if `best` has no regulariser or nothing was learnt.
        ensemble_difference: The same for the ensembles of their confirmation members.
        is_regularised: False if `best` has every regulariser off.
        trials: How many trials ended in each state.
        stopped_at: The trials of each arm that `search.timeout` allowed, if it ended the search.
        effects: By each regulariser's key.
        unmeasured: Why a regulariser that was to be measured has no effect listed.
        constant: The test scores of predicting the class shares, or the target's mean.
        learnt: Whether the exported model clearly beats that. None if that is not known.
    """

    metric: str
    higher_is_better: bool
    verdict: Verdict | None
    difference: Difference | None
    ensemble_difference: Difference | None
    best: Choice
    baseline: Choice | None
    exported: Exported
    is_regularised: bool = True
    rule: Rule | None
    trials: dict[str, int]
    stopped_at: dict[str, int] | None
    effects: dict[str, Effect] = Field(default_factory=dict)
    stand_ins: list[StandIn] = Field(default_factory=list)
    unmeasured: dict[str, str] = Field(default_factory=dict)
    constant: dict[str, float] | None = None
    learnt: bool | None = None
    current: Current | None = None

    @property
    def recommended(self) -> Choice:
        """The single networks whose settings are exported."""
        for choice in (self.baseline, self.current):
            if choice and choice.arm == self.exported.arm:
                return choice
        return self.best


class Study(Record):
    """study/study.json. It holds no times, ids or absolute paths.

    Attributes:
        config: Resolved and portable: see `portable.py`. `config.with_values(run.params)` is a
            run's own config.
        code: SHA-256 digests: of regsweep's source, of the parts of it that decide results, and
            under `own` of the user's.
        runs: The trials in order, then all later runs. Empty, like `summary`, until the study ends.
        decisions: What `search.timeout` decided, so that a replay decides alike.
    """

    format: int = FORMAT
    command: Literal["sweep", "train", "compare"]
    fingerprint: str
    config: Config
    data: DataDescription
    code: dict[str, str]
    objective: Objective
    runs: list[Run] = Field(default_factory=list)
    summary: Summary | None = None
    comparison: Comparison | None = None
    decisions: dict[str, int] = Field(default_factory=dict)

    def chosen_runs(self) -> set[str]:
        """Names the runs whose weights the results folder keeps."""
        parts: list[Choice | Exported | None] = []
        if self.summary:
            parts += [self.summary.best, self.summary.baseline, self.summary.exported]
        if self.comparison:
            parts += [row.best for row in self.comparison.rows]
        return {name for part in parts if part for name in part.runs}


class Provenance(Record):
    """run.json: all that may differ between two runs of one study.

    Attributes:
        id: Drawn when the study starts and kept when it is resumed or extended. MLflow's runs are
            tagged with it.
        command: The command line, ready for a shell.
        folder: The working directory.
        paths: The absolute path behind each path in the study's config, by dotted key.
        tracking: As configured, less any credentials.
        started: Seconds since 1970.
        seconds: The wall time of the command that finished the study.
        n_test_scorings: How often these test rows have been scored, by this study and by earlier
            ones on the same data.
        scorings: An id for each of those times, so that none is counted twice.
    """

    id: str
    command: str
    git_commit: str | None
    git_dirty: bool | None
    versions: dict[str, str]
    hardware: dict[str, str]
    folder: str
    paths: dict[str, str]
    tracking: TrackingConfig
    executor: str
    n_workers: int
    started: float
    seconds: float = 0.0
    n_epochs_trained: int = 0
    n_test_scorings: int = 0
    scorings: tuple[str, ...] = ()
