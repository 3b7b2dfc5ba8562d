train:
  epochs: 50
  batch_size: 200
confirm:
  seeds: 2
