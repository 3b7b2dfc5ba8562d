# Does L1 give sparse weights where L2 gives small ones? Does dropout give sparser activations and cleaner features?
# The strengths are customary ones, since a search by score may settle on one too weak to show anything.
reg:
  dropout: {input: 0.2, hidden: 0.5}
  l1: 1.0e-4
  l2: 1.0e-3
space:
  train.lr_multiplier: [2, 5, 12, 30]
search:
  sampler: grid
compare:
  arms:
    - {name: none}
    - {name: L1, uses: [reg.l1]}
    - {name: L2, uses: [reg.l2]}
    - {name: dropout, uses: [reg.dropout]}
