# Every setting and its default. docs/configuration.md explains each.
#
# `auto` leaves a setting to regsweep: it is searched if the space names it, and otherwise chosen from the data.
# Any other value fixes such a setting and takes it out of the search.
defaults:
  - _self_
  - data: digits
  - model: mlp
  - space: default
  - search: default
  - executor: local
  - compare: default

seed: 0
out: null
metric: auto
workers: auto
device: auto

reg:
  dropout:
    input: auto
    hidden: auto
    noise: bernoulli
    mask: example
    scaling: auto
    widen: false
    mc_samples: 0
    layers: {}
  l1: auto
  l1_form: proximal
  l2: auto
  weight_decay: auto
  max_norm: auto
  penalise_biases: false
  decay_to: auto
  include: []
  exclude: []

train:
  optimizer: auto
  base_lr: auto
  lr_multiplier: auto
  momentum: auto
  schedule: linear
  warmup: 0.05
  epochs: auto
  batch_size: auto
  patience: null
  restore_best: true
  label_smoothing: auto
  bootstrap: false
  backbone: []
  backbone_lr: auto
  layer_lr: {}

confirm:
  seeds: 5
  finalists: 2
  effects: true
  extra_seeds: 5

export:
  kind: ensemble
  register_as: null

lightning:
  direction: auto
  test_metric: null
  trainer: {}
  callbacks: {}
  arguments: {}
  used: {}
  split_args: null

tracking:
  enabled: true
  uri: null
  experiment: regsweep
