"""A study's exported model, as a logged model that is the parent run's output."""

import re
import time
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.provenance import digest_files
from ..results import folder
from ..results.study import Study
from .description import describe_model
from .entries import NOTE_TAG, as_numbers, as_text, study_name
from .environment import import_mlflow
from .mirror import Mirror
from .parameters import recommended_settings
from .storage import files_under, model_storage

if TYPE_CHECKING:
    from mlflow.entities import LoggedModel

_MODEL_TAG = "regsweep.model"


def log_model(mirror: Mirror, snapshot: Path, study: Study) -> "LoggedModel":
    """Logs `model/`. A changed one is logged anew, so that a registered version never changes."""
    client = mirror.client
    files = files_under(snapshot / folder.MODEL)
    digest = digest_files(files)
    copies = client.search_logged_models(
        [mirror.experiment_id], f"tags.`{_MODEL_TAG}` = '{digest}'"
    )
    model = next((copy for copy in copies if copy.source_run_id == mirror.parent.id), None)
    model = model or _create(mirror, study, digest)
    storage = model_storage(client, model.model_id)
    if model.status != "READY" or not storage.holds(files):
        storage.put(files)
        if model.model_id not in _outputs(mirror):
            output = import_mlflow().entities.LoggedModelOutput(model.model_id, 0)
            client.log_outputs(mirror.parent.id, [output])
        _log_scores(mirror, study, model.model_id)
        client.finalize_logged_model(model.model_id, "READY")
    return model


def _create(mirror: Mirror, study: Study, digest: str) -> "LoggedModel":
    assert study.summary
    exported = study.summary.exported
    name = re.sub(r"""[/:.%"']""", "_", study_name(study))[-250:]
    # MLflow reads runs:/ID/model from the run's newest model of that name, if it has one.
    if any(mirror.client.get_logged_model(one).name == folder.MODEL for one in _outputs(mirror)):
        name = folder.MODEL
    settings = recommended_settings(study)
    settings |= {"export.kind": exported.kind, "n_networks": exported.n_networks}
    return mirror.client.create_logged_model(
        mirror.experiment_id,
        name,
        mirror.parent.id,
        tags={_MODEL_TAG: digest} | as_text({NOTE_TAG: describe_model(study)}),
        params=as_text(settings),
    )


def _outputs(mirror: Mirror) -> list[str]:
    outputs = mirror.client.get_run(mirror.parent.id).outputs
    return [output.model_id for output in outputs.model_outputs] if outputs else []


def _log_scores(mirror: Mirror, study: Study, model_id: str) -> None:
    assert study.summary
    metric = import_mlflow().entities.Metric
    now = int(1000 * time.time())
    metrics = [
        metric(f"test_{name}", score, now, 0, model_id=model_id)
        for name, score in as_numbers(study.summary.exported.test).items()
    ]
    mirror.client.log_batch(mirror.parent.id, metrics, synchronous=True)
