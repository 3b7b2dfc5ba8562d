defaults:
  - base
  - _self_

name: table
