# How does the score vary with p in the hidden layers? The input keeps all its units, as in the paper's experiment.
reg:
  dropout: {input: 0}
  max_norm: 3.0
space:
  train.lr_multiplier: [5, 15, 40]
search:
  sampler: grid
compare:
  over: reg.dropout.hidden
  values: [0, 0.2, 0.4, 0.6, 0.8]
  arms:
    - {name: fixed width, uses: [reg.dropout.hidden, reg.max_norm]}
    - {name: width n/(1 − p), uses: [reg.dropout.hidden, reg.max_norm], set: {reg.dropout.widen: true}}
    - {name: mask per minibatch, uses: [reg.dropout.hidden, reg.max_norm], set: {reg.dropout.mask: batch}}
