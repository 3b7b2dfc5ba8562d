defaults:
  - base
  - _self_

name: mlp
