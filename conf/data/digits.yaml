defaults:
  - base
  - _self_

name: digits
