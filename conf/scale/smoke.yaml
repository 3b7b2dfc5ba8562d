# @package _global_
# Seconds, on the digits: shows only that a pipeline runs.
defaults:
  - base
  - _self_

model:
  hidden: [32, 32]
train:
  epochs: 3
search:
  trials: 2
confirm:
  seeds: 2
