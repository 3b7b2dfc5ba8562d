# What every pipeline runs on. These settings amend its config; docs/experiments.md shows how to override them.
scale: laptop  # smoke, laptop or paper
data:
  path: data  # where MNIST lies, or else your own table, arrays or images
  target: unset
metric: accuracy  # `auto` for a regression
