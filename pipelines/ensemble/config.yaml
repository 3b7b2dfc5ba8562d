# How does one pass with scaled weights compare with averaging networks?
reg:
  dropout: {input: 0.2, hidden: 0.5}
  max_norm: 3.0
space:
  train.lr_multiplier: [5, 10, 20, 40]
search:
  sampler: grid
compare:
  arms:
    - {name: weight scaling, uses: [reg.dropout, reg.max_norm]}
    - {name: "Monte Carlo, k = 1", of: weight scaling, set: {reg.dropout.mc_samples: 1}}
    - {name: "Monte Carlo, k = 3", of: weight scaling, set: {reg.dropout.mc_samples: 3}}
    - {name: "Monte Carlo, k = 10", of: weight scaling, set: {reg.dropout.mc_samples: 10}}
    - {name: "Monte Carlo, k = 25", of: weight scaling, set: {reg.dropout.mc_samples: 25}}
    - {name: "Monte Carlo, k = 50", of: weight scaling, set: {reg.dropout.mc_samples: 50}}
    - {name: "Monte Carlo, k = 100", of: weight scaling, set: {reg.dropout.mc_samples: 100}}
    # Under the original scaling, predicting with p = 0 leaves the weights as they were trained.
    - {name: no scaling, of: weight scaling, set: {reg.dropout.input: 0, reg.dropout.hidden: 0}}
    - {name: one plain network}
    - {name: ensemble of plain networks, of: one plain network, ensemble: true}
    - {name: one bootstrap network, set: {train.bootstrap: true}}
    - {name: bagged ensemble, of: one bootstrap network, ensemble: true}
