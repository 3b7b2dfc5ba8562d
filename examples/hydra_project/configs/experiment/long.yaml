# @package _global_
defaults:
  - override /model: wide

lr: 0.003
trainer:
  max_epochs: 100
