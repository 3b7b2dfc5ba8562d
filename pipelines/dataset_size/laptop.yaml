train:
  batch_size: 50
compare:
  values: [100, 500, 1000, 5000, 10000, 50000]
  along:  # small sets need more passes to get enough steps
    train.epochs: [150, 80, 60, 30, 20, 10]
