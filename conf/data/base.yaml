# What every kind of data starts from. docs/data.md explains each key.
dir: data
mirror: null
path: null
val_path: null
test_path: null
max_gb: 2
source: null
args: {}

target: null
task: auto
drop: []
keep: []
types: {}

header: auto
separator: auto
decimal: auto
encoding: auto
skip_rows: auto
sheet: null
date_format: auto
missing: []
not_missing: []
case_sensitive: false

bins: auto
as_stored: auto
image_size: auto
image_channels: auto

train_size: null
folds: auto
rotate: true
val_fraction: auto
test_fraction: 0.2
split_seed: 0
stratify: true
group: auto
time: auto
copies_together: auto
class_weights: false
