# What multiple of the customary rate, 0.01, does dropout want? Does high momentum do the same job?
reg:
  dropout: {input: 0.2, hidden: 0.5}
  max_norm: 3.0
space:
  train.lr_multiplier: [1, 2, 4, 7, 12, 20, 35, 60, 100]
search:
  sampler: grid
compare:
  arms:
    - {name: original + max-norm, uses: [reg.dropout, reg.max_norm]}
    - {name: original, uses: [reg.dropout]}
    - {name: inverted + max-norm, uses: [reg.dropout, reg.max_norm], set: {reg.dropout.scaling: inverted}}
    - {name: inverted, uses: [reg.dropout], set: {reg.dropout.scaling: inverted}}
    - {name: no dropout}
    # The first arm at the customary rate, with momentum in place of a higher one.
    - {name: "rate 0.01, momentum 0.9", uses: [reg.dropout, reg.max_norm], set: {train.lr_multiplier: 1}}
    - name: rate 0.01, momentum 0.95
      uses: [reg.dropout, reg.max_norm]
      set: {train.lr_multiplier: 1, train.momentum: 0.95}
    - name: rate 0.01, momentum 0.99
      uses: [reg.dropout, reg.max_norm]
      set: {train.lr_multiplier: 1, train.momentum: 0.99}
