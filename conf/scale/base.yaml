# @package _global_
# What all scales of the experiments in pipelines/ share: training as the dropout paper does it.
reg:
  dropout:
    scaling: original
train:
  optimizer: sgd
  momentum: 0.9
  restore_best: false  # that is early stopping, which only its own arm gets
search:
  pruner: none
confirm:
  finalists: 1
  extra_seeds: 0
