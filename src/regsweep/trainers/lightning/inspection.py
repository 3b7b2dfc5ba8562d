"""The check before every sweep of a user's LightningModule: a few batches of some settings."""

from ...core.errors import InputError
from ...data.loaders import UserLoaders
from ...nn.user.names import is_included, is_named
from ...nn.user.roles import Role, find_role
from ..base import no_effect
from ..jobs import Inspection, InspectJob
from .testing import try_test_step
from .trying import Trying, try_member


def inspect_module(job: InspectJob, data: UserLoaders, device: str) -> Inspection:
    trying = try_member(job.member, data, device)
    _refuse_idle_settings(trying)
    for key, pair in job.variations.items():
        first, second = (try_member(member, data, device).signature() for member in pair)
        if first == second:
            raise no_effect(key)
    try_test_step(job.member, job.objective.name, data, device)
    notes = []
    epoch_seconds = trying.estimate_epoch_seconds()
    if job.baseline:
        # This one is also fit to be timed: it pays for no first use, and for no watching.
        baseline = try_member(job.baseline, data, device, watches_validation=False)
        notes = _describe_baseline(baseline)
        epoch_seconds = min(epoch_seconds, baseline.estimate_epoch_seconds())
    tensors = [*trying.parts.module.parameters(), *trying.parts.module.buffers()]
    return Inspection(
        layers=_describe_layers(trying),
        epoch_seconds=epoch_seconds,
        n_weight_bytes=sum(tensor.nbytes for tensor in tensors),
        notes=[_describe_optimiser(trying), *_describe_modes(trying), *notes],
    )


def _refuse_idle_settings(trying: Trying) -> None:
    treatment = trying.treatment
    reg = treatment.reg
    if trying.stepping.acts and not trying.stepping.n_steps:
        raise InputError(
            f"{type(trying.parts.module).__name__} never calls its optimiser's step(), around "
            "which regsweep applies rates, penalties and max-norm"
        )
    is_set = treatment.sets_dropout and reg.dropout.is_on
    if is_set and not any(is_included(name, reg) for name in trying.active_dropout):
        raise no_effect("reg.dropout.hidden")


def _describe_optimiser(trying: Trying) -> str:
    used = trying.describe_use()
    schedule = f", with {used['scheduler']}" if used["scheduler"] else ""
    return f"It trains with your {used['optimizer']}, at a rate of {used['lr']:g}{schedule}."


def _describe_modes(trying: Trying) -> list[str]:
    """`from_pretrained` returns a model in evaluation mode, and Lightning leaves it so."""
    module = trying.parts.module
    idle = [name for name in trying.rates if not module.get_submodule(name).training]
    if not idle:
        return []
    return [
        f"{len(idle)} of its {len(trying.rates)} dropout layers, such as {idle[0]}, stay in "
        "evaluation mode and drop nothing, as in your own script; .train() switches them on."
    ]


def _describe_baseline(baseline: Trying) -> list[str]:
    """Names the module's own regularisers that regsweep cannot switch off."""
    notes = []
    decay = baseline.describe_use()["weight_decay"]
    if decay:
        notes.append(f"Your optimiser's weight_decay={decay:g} stays on, in the baseline too.")
    if baseline.function_dropout:
        notes.append(
            f"Dropout with p={max(baseline.function_dropout):g}, called as a function or left out "
            "by name, stays on in the baseline too."
        )
    return notes


def _describe_layers(trying: Trying) -> list[str]:
    treatment = trying.treatment
    module = trying.parts.module
    lines = []
    for name, p in trying.rates.items():
        if not module.get_submodule(name).training:
            effect = "none, since the module keeps it in evaluation mode"
        elif is_included(name, treatment.reg):
            effect = f"reg.dropout.hidden (now {p:g})"
        else:
            effect = f"left at {p:g}"
        lines.append(f"{name} ({type(module.get_submodule(name)).__name__}): {effect}")
    n_exempt = 0
    for name, tensor in module.named_parameters():
        role = find_role(module, name, tensor)
        if role is Role.BIAS:
            n_exempt += 1
            continue
        effects = []
        if is_included(name, treatment.reg):
            effects.append("penalties")
            if role is Role.WEIGHT_WITH_UNITS:
                effects.append("max-norm")
        if is_named(name, treatment.backbone):
            effects.append("train.backbone_lr")
        state = "" if tensor.requires_grad else " (frozen at first)"
        lines.append(f"{name}{state}: {', '.join(effects) or 'left out'}")
    if n_exempt:
        lines.append(f"{n_exempt} biases and normalisation parameters: none")
    return lines
