vars:
  - ../params.yaml
stages:
  compare:
    wdir: ../..
    cmd: >-
      pipelines/compare pipelines/regularisers/config.yaml
      pipelines/params.yaml out=pipelines/regularisers/results/${scale}
    deps:
      - src
      - conf
      - requirements.lock
      - ${data.path}
      - pipelines/compare
      - pipelines/regularisers/config.yaml
    params:
      - pipelines/params.yaml:
    outs:
      - pipelines/regularisers/results/${scale}/summary.json: {cache: false}
      - pipelines/regularisers/results/${scale}/comparison.csv: {cache: false}
    metrics:
      - pipelines/regularisers/results/${scale}/metrics.json: {cache: false}
    plots:
      - pipelines/regularisers/results/${scale}/comparison.svg: {cache: false}
