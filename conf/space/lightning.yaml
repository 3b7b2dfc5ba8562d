# The default for your own LightningModule, which keeps its optimiser. The multiplier scales the
# module's own rate. docs/own-models.md says how these ranges are fitted to the module.
reg.dropout.hidden: auto
reg.l2: auto
reg.max_norm: {low: 1.0, high: 5.0, log: true, or_off: true}
train.lr_multiplier: {low: 0.1, high: 30, log: true}

recipes:
  - reg: {dropout: {hidden: 0.2}, l2: 1.0e-4}
    train: {lr_multiplier: 1}
