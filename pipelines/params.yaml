# What every pipeline runs on. These settings amend its config; docs/experiments.md shows how to override them.
scale: laptop  # smoke, laptop or paper
data:
  path: data  # your own table, arrays or images; or, to use MNIST, the same as `dir`
  dir: data  # holds mnist/, which is downloaded if need be
  target: unset
metric: accuracy  # `auto` for a regression
