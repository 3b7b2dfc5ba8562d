model:
  hidden: [1024, 1024, 2048]
compare:
  values: [100, 500, 1000, 5000, 10000, 50000]
  along:  # small sets need more passes to get enough steps
    train.epochs: [5000, 2000, 1000, 500, 400, 200]
