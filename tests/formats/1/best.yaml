# Retrain with: regsweep train --config best.yaml
model:
  name: mlp
  hidden:
  - 4
  activation: relu
  maxout_pieces: 2
  channels: []
  source: null
  args: {}
reg:
  dropout:
    input: 0.25
    hidden: 0.1
    noise: bernoulli
    mask: example
    scaling: inverted
    widen: false
    mc_samples: 0
  l1: 0.0
  l1_form: proximal
  l2: 0.0
  weight_decay: 0.0
  max_norm: 1.5
  penalise_biases: false
train:
  optimizer: adamw
  base_lr: 0.0003
  lr_multiplier: 25.0
  momentum: 0.9
  schedule: linear
  warmup: 0.05
  epochs: 5
  batch_size: 64
  patience: null
  restore_best: true
  label_smoothing: 0.0
seed: 0
metric: rmse
data:
  name: table
  source: null
  args: {}
  dir: data
  mirror: null
  path: rows.csv
  val_path: null
  test_path: null
  max_gb: 2.0
  target: price
  task: auto
  drop: []
  keep: []
  types: {}
  header: auto
  separator: auto
  decimal: auto
  encoding: auto
  skip_rows: auto
  sheet: null
  date_format: auto
  missing: []
  not_missing: []
  case_sensitive: false
  bins: 4
  as_stored: auto
  image_size: auto
  image_channels: auto
  train_size: null
  folds: 1
  val_fraction: auto
  test_fraction: 0.2
  split_seed: 0
  stratify: true
  group: null
  time: null
  copies_together: auto
  class_weights: false
