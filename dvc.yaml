stages:
  sweep:
    # DVC_ROOT is the real project even under `dvc exp run --temp`, whose copy has no .venv.
    cmd: env PATH="$DVC_ROOT/.venv/bin:$PATH" python -m src.sweep --config params.yaml out=results
    deps:
      - src
      - requirements.lock  # the libraries, and with them the digits
      # regsweep refuses any file of yours that these three do not cover.
      - data
      - models
      - ${data.path}
      - conf/config.yaml
      - conf/compare
      - conf/data
      - conf/executor
      - conf/experiment
      - conf/model
      - conf/scale
      - conf/search
      - conf/space/${space}.yaml
    params:
      - params.yaml:
    outs:
      - results/model
      - results/study
      - results/best.yaml:
          cache: false
    metrics:
      - results/summary.json:
          cache: false
    plots:
      - results/trials.csv:
          cache: false
          template: scatter
          x: trial
          y: value
