# What every kind of data starts from. docs/data.md explains each key.
dir: data
path: null
val_path: null
test_path: null
target: null
task: auto
header: auto
drop: []
train_size: null
folds: auto
val_fraction: 0.2
test_fraction: 0.2
split_seed: 0
class_weights: false
