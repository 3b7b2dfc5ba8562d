model:
  name: convnet
  channels: [8, 16]
  hidden: [64]
train:
  epochs: 20
confirm:
  seeds: 4
