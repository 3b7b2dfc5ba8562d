# Does dropout gain more with ReLU and maxout than with sigmoid?
reg:
  dropout: {input: 0.2, hidden: 0.5}
  max_norm: 3.0
space:
  train.lr_multiplier: [2, 5, 12, 30, 70, 160]
search:
  sampler: grid
compare:
  over: model.activation
  values: [relu, maxout, sigmoid]
  arms:
    - {name: no dropout, uses: [reg.max_norm]}
    - {name: dropout, uses: [reg.dropout, reg.max_norm]}
