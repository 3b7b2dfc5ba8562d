vars:
  - ../params.yaml
stages:
  mlp:
    wdir: ../..
    cmd: >-
      pipelines/compare pipelines/sparsity/config.yaml
      pipelines/params.yaml out=pipelines/sparsity/results/${scale}/mlp
    deps:
      - src
      - conf
      - requirements.lock
      - ${data.path}
      - pipelines/compare
      - pipelines/sparsity/config.yaml
    params:
      - pipelines/params.yaml:
    outs:
      - pipelines/sparsity/results/${scale}/mlp/summary.json: {cache: false}
      - pipelines/sparsity/results/${scale}/mlp/comparison.csv: {cache: false}
    metrics:
      - pipelines/sparsity/results/${scale}/mlp/metrics.json: {cache: false}
    plots:
      - pipelines/sparsity/results/${scale}/mlp/comparison.svg: {cache: false}
  convnet:
    wdir: ../..
    cmd: >-
      pipelines/compare pipelines/sparsity/config.yaml pipelines/sparsity/convnet-${scale}.yaml
      pipelines/params.yaml out=pipelines/sparsity/results/${scale}/convnet
    deps:
      - src
      - conf
      - requirements.lock
      - ${data.path}
      - pipelines/compare
      - pipelines/sparsity/config.yaml
      - pipelines/sparsity/convnet-${scale}.yaml
    params:
      - pipelines/params.yaml:
    outs:
      - pipelines/sparsity/results/${scale}/convnet/summary.json: {cache: false}
      - pipelines/sparsity/results/${scale}/convnet/comparison.csv: {cache: false}
    metrics:
      - pipelines/sparsity/results/${scale}/convnet/metrics.json: {cache: false}
    plots:
      - pipelines/sparsity/results/${scale}/convnet/comparison.svg: {cache: false}
