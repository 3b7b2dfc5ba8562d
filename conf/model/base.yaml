hidden: auto
activation: relu
maxout_pieces: 2
channels: []
source: null
args: {}
