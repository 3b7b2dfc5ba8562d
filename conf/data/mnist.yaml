defaults:
  - base
  - _self_

name: mnist
