defaults:
  - _self_
  - data: spirals
  - model: small
  - trainer: default
  - callbacks: default
  - experiment: null

seed: 0
lr: 0.01
