# The headline: one network, tuned on validation rows and then trained again on all rows, once for each seed.
reg:
  dropout: {input: 0.35, hidden: 0.15, noise: gaussian}
train:
  label_smoothing: 0.1
  lr_multiplier: 20
space:
  reg.l2: [1.0e-4, 2.0e-4]
search:
  sampler: grid
compare:
  refit: true
  arms:
    - {name: Gaussian dropout + L2, uses: [reg.dropout, reg.l2, train.label_smoothing]}
