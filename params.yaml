# What `dvc repro` runs. These settings amend conf/, and `unset` leaves a key as conf/ has it.
#
#   dvc exp run -S search.trials=128 -S reg.dropout.hidden=0.5
#   dvc exp run -S +reg.dropout.noise=gaussian     (a key that is not listed here)

# The stage depends on conf/ (of its spaces, on this one), on data.path,
# and on all of data/ and models/.
# For your own model: name: own, source: models/net.py:Net
space: default
model:
  name: mlp
  source: unset
  hidden: unset
  activation: unset
data:
  name: digits
  path: data
  val_path: unset
  test_path: unset
  source: unset
  target: unset
  train_size: unset
  folds: unset

seed: unset
metric: unset
workers: unset
reg:
  dropout:
    input: unset
    hidden: unset
  l1: unset
  l2: unset
  weight_decay: unset
  max_norm: unset
train:
  optimizer: unset
  base_lr: unset
  lr_multiplier: unset
  momentum: unset
  epochs: unset
  batch_size: unset
  patience: unset
search:
  trials: unset
  baseline_trials: unset
  sampler: unset
  pruner: unset
confirm:
  seeds: unset
  finalists: unset
