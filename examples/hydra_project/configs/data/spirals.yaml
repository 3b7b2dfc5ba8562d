_target_: spirals.data.Spirals
n_train: 128
n_inputs: 12  # two of them matter
jitter: 0.0  # the strength of the augmentation
batch_size: 32
