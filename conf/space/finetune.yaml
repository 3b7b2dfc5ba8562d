# For a LightningModule that starts from pretrained weights. See docs/fine-tuning.md.
#
# The multipliers are those for Adam at 0.001, or SGD at 0.01. They are rescaled to the module's
# own rate, so that the real rates are the same. Decay pulls towards the starting weights.
reg.dropout.hidden: {low: 0.05, high: 0.3, or_off: true}
reg.weight_decay: {low: 0.1, high: 100, log: true, or_off: true}
train.lr_multiplier: {low: 0.1, high: 10, log: true}
train.backbone_lr: {low: 0.003, high: 1, log: true}
train.epochs: {low: 3, high: 12, log: true}

recipes:
  - reg: {dropout: {hidden: 0.1}, weight_decay: 1}
    train: {lr_multiplier: 2, backbone_lr: 0.05, epochs: 8}
