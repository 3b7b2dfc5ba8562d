# How do the regularisers rank? Each arm tunes its own strengths and its learning rate.
space:
  reg.dropout.hidden: {low: 0.05, high: 0.6}
  reg.max_norm: {low: 0.7, high: 4.0}
  train.lr_multiplier: {low: 2, high: 100}
compare:
  arms:
    - {name: none}
    - {name: early stopping, set: {train.restore_best: true}}
    - {name: L2, uses: [reg.l2]}
    - {name: L1, uses: [reg.l1]}
    - {name: max-norm, uses: [reg.max_norm]}
    - {name: dropout + L2, uses: [reg.dropout, reg.l2]}
    - {name: dropout + max-norm, uses: [reg.dropout, reg.max_norm]}
    - {name: Gaussian dropout + max-norm, uses: [reg.dropout, reg.max_norm], set: {reg.dropout.noise: gaussian}}
