vars:
  - ../params.yaml
stages:
  compare:
    wdir: ../..
    cmd: >-
      pipelines/compare pipelines/activations/config.yaml
      pipelines/params.yaml out=pipelines/activations/results/${scale}
    deps:
      - src
      - conf
      - requirements.lock
      - ${data.path}
      - pipelines/compare
      - pipelines/activations/config.yaml
    params:
      - pipelines/params.yaml:
    outs:
      - pipelines/activations/results/${scale}/summary.json: {cache: false}
      - pipelines/activations/results/${scale}/comparison.csv: {cache: false}
    metrics:
      - pipelines/activations/results/${scale}/metrics.json: {cache: false}
    plots:
      - pipelines/activations/results/${scale}/comparison.svg: {cache: false}
