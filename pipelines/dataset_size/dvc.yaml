vars:
  - ../params.yaml
stages:
  compare:
    wdir: ../..
    cmd: >-
      pipelines/compare pipelines/dataset_size/config.yaml pipelines/dataset_size/${scale}.yaml
      pipelines/params.yaml out=pipelines/dataset_size/results/${scale}
    deps:
      - src
      - conf
      - requirements.lock
      - ${data.path}
      - pipelines/compare
      - pipelines/dataset_size/config.yaml
      - pipelines/dataset_size/${scale}.yaml
    params:
      - pipelines/params.yaml:
    outs:
      - pipelines/dataset_size/results/${scale}/summary.json: {cache: false}
      - pipelines/dataset_size/results/${scale}/comparison.csv: {cache: false}
    metrics:
      - pipelines/dataset_size/results/${scale}/metrics.json: {cache: false}
    plots:
      - pipelines/dataset_size/results/${scale}/comparison.svg: {cache: false}
