vars:
  - ../params.yaml
stages:
  compare:
    wdir: ../..
    cmd: >-
      pipelines/compare pipelines/ensemble/config.yaml
      pipelines/params.yaml out=pipelines/ensemble/results/${scale}
    deps:
      - src
      - conf
      - requirements.lock
      - ${data.path}
      - pipelines/compare
      - pipelines/ensemble/config.yaml
    params:
      - pipelines/params.yaml:
    outs:
      - pipelines/ensemble/results/${scale}/summary.json: {cache: false}
      - pipelines/ensemble/results/${scale}/comparison.csv: {cache: false}
    metrics:
      - pipelines/ensemble/results/${scale}/metrics.json: {cache: false}
    plots:
      - pipelines/ensemble/results/${scale}/comparison.svg: {cache: false}
