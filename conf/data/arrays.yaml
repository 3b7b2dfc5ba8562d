defaults:
  - base
  - _self_

name: arrays
