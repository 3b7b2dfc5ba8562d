vars:
  - ../params.yaml
stages:
  compare:
    wdir: ../..
    cmd: >-
      pipelines/compare pipelines/learning_rate_rule/config.yaml
      pipelines/params.yaml out=pipelines/learning_rate_rule/results/${scale}
    deps:
      - src
      - conf
      - requirements.lock
      - ${data.path}
      - pipelines/compare
      - pipelines/learning_rate_rule/config.yaml
    params:
      - pipelines/params.yaml:
    outs:
      - pipelines/learning_rate_rule/results/${scale}/summary.json: {cache: false}
      - pipelines/learning_rate_rule/results/${scale}/comparison.csv: {cache: false}
    metrics:
      - pipelines/learning_rate_rule/results/${scale}/metrics.json: {cache: false}
    plots:
      - pipelines/learning_rate_rule/results/${scale}/comparison.svg: {cache: false}
      - pipelines/learning_rate_rule/results/${scale}/tuning.svg: {cache: false}
