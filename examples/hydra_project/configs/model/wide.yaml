defaults:
  - small
  - _self_

net:
  width: 256
