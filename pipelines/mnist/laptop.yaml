data:
  train_size: null
  val_fraction: 0.166667
model:
  hidden: [256, 256, 256]
train:
  epochs: 25
  batch_size: 200
confirm:
  seeds: 4
