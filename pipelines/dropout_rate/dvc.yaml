vars:
  - ../params.yaml
stages:
  compare:
    wdir: ../..
    cmd: >-
      pipelines/compare pipelines/dropout_rate/config.yaml pipelines/dropout_rate/${scale}.yaml
      pipelines/params.yaml out=pipelines/dropout_rate/results/${scale}
    deps:
      - src
      - conf
      - requirements.lock
      - ${data.path}
      - pipelines/compare
      - pipelines/dropout_rate/config.yaml
      - pipelines/dropout_rate/${scale}.yaml
    params:
      - pipelines/params.yaml:
    outs:
      - pipelines/dropout_rate/results/${scale}/summary.json: {cache: false}
      - pipelines/dropout_rate/results/${scale}/comparison.csv: {cache: false}
    metrics:
      - pipelines/dropout_rate/results/${scale}/metrics.json: {cache: false}
    plots:
      - pipelines/dropout_rate/results/${scale}/comparison.svg: {cache: false}
