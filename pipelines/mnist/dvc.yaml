vars:
  - ../params.yaml
stages:
  compare:
    wdir: ../..
    cmd: >-
      pipelines/compare pipelines/mnist/config.yaml pipelines/mnist/${scale}.yaml
      pipelines/params.yaml out=pipelines/mnist/results/${scale}
    deps:
      - src
      - conf
      - requirements.lock
      - ${data.path}
      - pipelines/compare
      - pipelines/mnist/config.yaml
      - pipelines/mnist/${scale}.yaml
    params:
      - pipelines/params.yaml:
    outs:
      - pipelines/mnist/results/${scale}/summary.json: {cache: false}
      - pipelines/mnist/results/${scale}/comparison.csv: {cache: false}
    metrics:
      - pipelines/mnist/results/${scale}/metrics.json: {cache: false}
    plots:
      - pipelines/mnist/results/${scale}/comparison.svg: {cache: false}
