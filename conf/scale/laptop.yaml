# @package _global_
# Minutes on two cores.
defaults:
  - base
  - override /data: mnist_5k
  - _self_

data:
  folds: 1
model:
  hidden: [256, 256]
train:
  epochs: 30
  batch_size: 100
search:
  trials: 16
  round_size: 3
confirm:
  seeds: 5
