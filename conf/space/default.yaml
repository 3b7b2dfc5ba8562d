reg.dropout.input: {low: 0.02, high: 0.4, or_off: true}
reg.dropout.hidden: {low: 0.05, high: 0.6, or_off: true}
reg.dropout.scaling: [inverted, original]
reg.l1: {low: 1.0e-7, high: 1.0e-3, log: true, or_off: true}
reg.l2: {low: 1.0e-6, high: 1.0e-2, log: true, or_off: true}
reg.max_norm: {low: 1.0, high: 5.0, log: true, or_off: true}
train.optimizer: [sgd, adamw]
train.lr_multiplier: {low: 0.5, high: 100, log: true}
train.momentum: [0.9, 0.95, 0.99]

# Tried first, and never pruned. A regulariser that a recipe leaves out is off.
recipes:
  - reg: {dropout: {hidden: 0.15, scaling: inverted}, l2: 1.0e-5}
    train: {optimizer: adamw, lr_multiplier: 10, momentum: 0.9}
  - reg: {dropout: {input: 0.1, hidden: 0.3, scaling: inverted}, l1: 3.0e-5}
    train: {optimizer: adamw, lr_multiplier: 6, momentum: 0.9}
  - reg: {dropout: {input: 0.1, hidden: 0.2, scaling: inverted}, l2: 1.0e-4}
    train: {optimizer: sgd, lr_multiplier: 5, momentum: 0.9}
  # The dropout paper's rule: a high rate, or else high momentum, with max-norm.
  - reg: {dropout: {input: 0.2, hidden: 0.5, scaling: original}, max_norm: 3.5}
    train: {optimizer: sgd, lr_multiplier: 15, momentum: 0.9}
  - reg: {dropout: {input: 0.2, hidden: 0.5, scaling: original}, max_norm: 3.5}
    train: {optimizer: sgd, lr_multiplier: 50, momentum: 0.9}
  - reg: {dropout: {input: 0.2, hidden: 0.5, scaling: original}, max_norm: 3.5}
    train: {optimizer: sgd, lr_multiplier: 2, momentum: 0.99}
