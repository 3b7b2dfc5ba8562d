# For a regulariser, `auto` is its usual range, or off. docs/method.md lists those ranges.
reg.dropout.input: auto
reg.dropout.hidden: auto
reg.dropout.scaling: [inverted, original]
reg.l1: auto
reg.l2: auto
reg.max_norm: auto
train.optimizer: [sgd, adamw]
train.lr_multiplier: {low: 0.5, high: 100, log: true}
train.momentum: [0.9, 0.95, 0.99]

# Tried first, and never pruned. A regulariser that a recipe leaves out is off.
recipes:
  - reg: {dropout: {hidden: 0.15, scaling: inverted}, l2: 2.0e-5}
    train: {optimizer: adamw, lr_multiplier: 10, momentum: 0.9}
  - reg: {dropout: {input: 0.25, hidden: 0.1, scaling: inverted}, max_norm: 1.5}
    train: {optimizer: adamw, lr_multiplier: 25, momentum: 0.9}
  # The dropout paper's rule: high momentum, or else a high rate, with max-norm.
  - reg: {dropout: {input: 0.45, scaling: original}, max_norm: 0.9}
    train: {optimizer: sgd, lr_multiplier: 3, momentum: 0.99}
  - reg: {dropout: {input: 0.45, scaling: original}, max_norm: 0.9}
    train: {optimizer: sgd, lr_multiplier: 35, momentum: 0.9}
  - reg: {dropout: {input: 0.25, hidden: 0.2, scaling: original}, max_norm: 1.5}
    train: {optimizer: sgd, lr_multiplier: 10, momentum: 0.9}
  # For many inputs that say much the same, such as pixels.
  - reg: {dropout: {input: 0.5, scaling: original}, l2: 1.0e-4, max_norm: 1.2}
    train: {optimizer: adamw, lr_multiplier: 17, momentum: 0.9}
