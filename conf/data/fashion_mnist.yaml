defaults:
  - base
  - _self_

name: fashion_mnist
