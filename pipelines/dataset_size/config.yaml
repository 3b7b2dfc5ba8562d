# How does dropout's gain change with the number of training rows? The scales' files list the sizes.
reg:
  dropout: {input: 0.2, hidden: 0.5}
  max_norm: 3.0
space:
  train.lr_multiplier: [4, 10, 25]
search:
  sampler: grid
compare:
  over: data.train_size
  arms:
    - {name: no dropout, uses: [reg.max_norm]}
    - {name: dropout, uses: [reg.dropout, reg.max_norm]}
