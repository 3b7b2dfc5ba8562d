"""The UI's tables that regsweep links to: the studies, and one study's trials by rank.

A link can filter and sort the runs, but only a saved view can choose their columns. The UI keeps
a saved view in a tag of the experiment.
"""

import json
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from .entries import PARENT, RUN_TAG, STUDY_TAG
from .parameters import LEARNING_RATE

if TYPE_CHECKING:
    from mlflow import MlflowClient

STUDIES = "regsweep-studies"
_TAG_PREFIX = "mlflow.sharedViewState."
_RUN_NAME = "attributes.`Run Name`"


def view_link(experiment_id: str, view: str) -> str:
    """Returns the part of a view's URL that starts at the #."""
    # Without the workflow, the UI would lead to its tracing of language models.
    query = f"viewStateShareKey={view}&workflowType=machine_learning"
    return f"#/experiments/{experiment_id}/runs?{query}"


def ranking_view(study_id: str) -> str:
    return f"regsweep-{study_id}"


def studies_tags() -> dict[str, str]:
    widths = {
        _RUN_NAME: 230,
        "tags.`verdict`": 85,
        "tags.`metric`": 90,
        "metrics.`test_score`": 100,
        "tags.`answer`": 1100,
    }
    state = _state(f"tags.`{RUN_TAG}` = '{PARENT}'", "attributes.start_time", widths)
    # In this wrapper, the UI also lists it among the experiment's views.
    listed = {"name": "Studies", "createdAt": 0, "state": json.dumps(state)}
    return {_TAG_PREFIX + STUDIES: json.dumps(listed)}


def ranking_tags(study_id: str, settings: Sequence[str]) -> dict[str, str]:
    """`settings` are the keys of further parameters to show."""
    widths = {
        _RUN_NAME: 200,
        "metrics.`rank`": 80,
        "metrics.`score`": 95,
        "tags.`chosen`": 165,
        f"params.`{LEARNING_RATE}`": 85,
        "tags.`settings`": 430,
    }
    widths |= {f"params.`{key}`": 50 + 6 * len(key) for key in settings}
    widths["tags.`state`"] = 100
    query = f"tags.kind = 'trial' AND tags.`{STUDY_TAG}` = '{study_id}'"
    state = _state(query, "metrics.`rank`", widths) | {"orderByAsc": True}
    return {_TAG_PREFIX + ranking_view(study_id): json.dumps(state)}


def save_views(client: "MlflowClient", experiment_id: str, tags: Mapping[str, str]) -> None:
    saved = client.get_experiment(experiment_id).tags
    for key, value in tags.items():
        if saved.get(key) != value:
            client.set_experiment_tag(experiment_id, key, value)


def _state(query: str, order: str, widths: Mapping[str, int]) -> dict[str, Any]:
    return {
        "searchFilter": query,
        "orderByKey": order,
        "orderByAsc": False,
        "selectedColumns": [column for column in widths if column != _RUN_NAME],
        "columnOrder": list(widths),
        "columnWidths": dict(widths),
    }
