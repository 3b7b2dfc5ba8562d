# @package _global_
# The paper's network and its 10,000 validation rows, for a GPU.
defaults:
  - base
  - override /data: mnist
  - _self_

data:
  val_fraction: 0.166667
model:
  hidden: [1024, 1024, 1024]
train:
  epochs: 200
  batch_size: 100
search:
  trials: 32
confirm:
  seeds: 10
