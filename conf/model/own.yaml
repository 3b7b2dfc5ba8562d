# Your own class, named by model.source. See docs/own-models.md.
defaults:
  - base
  - _self_

name: own
