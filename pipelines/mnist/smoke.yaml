train:
  epochs: 3
