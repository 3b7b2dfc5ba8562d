"""What regsweep has in place of the flags that every Hydra application takes."""

_ADVICE = {
    ("-m", "--multirun"): (
        "one sweep tries many values; search a key with space.KEY=[a,b] or "
        "space.KEY={low:a,high:b}, and add search.sampler=grid to try every combination"
    ),
    ("-r", "--run"): "leave it out; `regsweep train` trains one setting",
    ("-cn", "--config-name"): (
        "name a file of regsweep's settings with --config FILE.yaml, or your own project's "
        "config with project=FILE.yaml"
    ),
    ("-cp", "--config-path"): (
        "name a folder of regsweep's settings with --config-dir FOLDER, or your own project's "
        "config with project=FILE.yaml"
    ),
    ("-p", "--package", "-i", "--info"): "--cfg job prints the whole config",
    ("--hydra-help",): "--help lists the common settings, and --cfg job prints all of them",
    ("-sc", "--shell-completion"): "there is no completion; --cfg job prints every setting",
    ("--experimental-rerun",): "`regsweep replay FOLDER` trains a recorded study again",
}


def advise_on_flag(word: str) -> str | None:
    flag = word.partition("=")[0]
    for spellings, advice in _ADVICE.items():
        if flag in spellings:
            return f"{flag} is a flag of Hydra's that regsweep does not take: {advice}"
    return None
