_target_: spirals.module.Classifier
net:
  _target_: spirals.net.Net
  n_inputs: ${data.n_inputs}
  width: 64
  dropout: 0.1
optimizer:
  _target_: torch.optim.AdamW
  _partial_: true
  lr: ${lr}
  weight_decay: 0.0
scheduler:
  _target_: torch.optim.lr_scheduler.CosineAnnealingLR
  _partial_: true
  T_max: ${trainer.max_epochs}
