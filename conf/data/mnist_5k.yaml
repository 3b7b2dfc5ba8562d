# MNIST, cut down until it is quick and overfits clearly. The test rows stay whole.
defaults:
  - mnist
  - _self_

train_size: 5000
val_fraction: 0.05
