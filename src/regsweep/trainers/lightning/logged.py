"""The names under which a user's module logs its scores, and what they say of its direction."""

import re
from collections.abc import Collection

from ...core.errors import InputError

_VALIDATION = ("validation", "valid", "val", "eval", "dev")
_OF_A_LOADER = re.compile(r"/dataloader_idx_\d+$")
_LOWER_IS_BETTER = {
    *("loss", "error", "err", "mse", "rmse", "msle", "rmsle", "mae", "mape", "smape", "nll"),
    *("logloss", "crossentropy", "perplexity", "ppl", "wer", "cer", "brier", "fid"),
}
_HIGHER_IS_BETTER = {
    *("acc", "accuracy", "auc", "auroc", "auprc", "rocauc", "f1", "r2", "iou", "miou", "dice"),
    *("precision", "recall", "bleu", "rouge", "psnr", "ssim", "mcc", "ndcg"),
}


def find_logged(name: str, logged: Collection[str]) -> str | None:
    """Returns the name if it is logged, or else its only other spelling, such as `val/loss`."""
    if name in logged:
        return name
    alike = [other for other in logged if _words(other) == _words(name)]
    return alike[0] if len(alike) == 1 else None


def find_test_score(name: str, logged: Collection[str]) -> str:
    """Lightning numbers a name only if there are several loaders, which one split may lack."""
    bare = _OF_A_LOADER.sub("", name)
    for spelling in (name, bare, f"{bare}/dataloader_idx_0"):
        found = find_logged(spelling, logged)
        if found:
            return found
    raise InputError(
        f"test_step logs {', '.join(logged) or 'nothing'}, not {name}; set lightning.test_metric"
    )


def name_on_test(metric: str) -> str:
    whole_word = rf"(?<![a-z])(?:{'|'.join(_VALIDATION)})(?-i:(?![a-z]))"
    return re.sub(whole_word, "test", metric, count=1, flags=re.IGNORECASE)


def is_higher_better(metric: str) -> bool | None:
    """Goes by whole, well-known words, as in `val/top5_acc`. None if they do not settle it."""
    words = _words(metric)
    words |= {word.rstrip("0123456789") for word in words}
    is_lower = bool(words & _LOWER_IS_BETTER)
    is_higher = bool(words & _HIGHER_IS_BETTER)
    if is_lower == is_higher or words & {"neg", "negative"}:
        return None
    return is_higher


def _words(name: str) -> set[str]:
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name)
    words = re.findall(r"[^\W_]+", spaced.lower())
    return {"val" if word in _VALIDATION else word for word in words}
