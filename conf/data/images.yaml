defaults:
  - base
  - _self_

name: images
