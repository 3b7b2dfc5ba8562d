compare:
  values: [100, 1000]
