# @package _global_
# A few seconds' check that everything works. Too small to trust.
search:
  trials: 6
train:
  epochs: 5
confirm:
  seeds: 2
  finalists: 1
  extra_seeds: 0
