compare:
  values: [0, 0.5]
