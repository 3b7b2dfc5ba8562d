model:
  hidden: [256, 256, 512]  # p = 0.9 widens them tenfold
compare:
  values: [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
