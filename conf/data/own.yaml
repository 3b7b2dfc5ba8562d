# Your own LightningDataModule, named by data.source. See docs/own-models.md.
defaults:
  - base
  - _self_

name: own
