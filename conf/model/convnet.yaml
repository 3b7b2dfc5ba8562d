defaults:
  - base
  - _self_

name: convnet
channels: [16, 32]
