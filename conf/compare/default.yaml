# Each regulariser on its own. Keeping the best epoch is early stopping, so only that arm does it.
# The first arm is the reference.
arms:
  - {name: none, set: {train.restore_best: false}}
  - {name: early stopping}
  - {name: L2, uses: [reg.l2], set: {train.restore_best: false}}
  - {name: L1, uses: [reg.l1], set: {train.restore_best: false}}
  - {name: max-norm, uses: [reg.max_norm], set: {train.restore_best: false}}
  - {name: dropout, uses: [reg.dropout], set: {train.restore_best: false}}
  - {name: dropout + L2, uses: [reg.dropout, reg.l2], set: {train.restore_best: false}}
  - {name: dropout + max-norm, uses: [reg.dropout, reg.max_norm], set: {train.restore_best: false}}
only: []
over: null
values: []
along: {}
refit: false
