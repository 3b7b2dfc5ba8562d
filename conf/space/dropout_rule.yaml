# The band that the dropout paper advises, and nothing outside it.
reg.dropout.input: {low: 0.05, high: 0.3}
reg.dropout.hidden: {low: 0.2, high: 0.6}
reg.dropout.scaling: [original]
reg.l2: {low: 1.0e-6, high: 1.0e-3, log: true}
reg.max_norm: {low: 3.0, high: 4.0}
train.optimizer: [sgd]
train.lr_multiplier: {low: 10, high: 100, log: true, baseline_low: 0.5}  # the rule is measured against the baseline
