_target_: pytorch_lightning.Trainer
default_root_dir: ${hydra:runtime.output_dir}
accelerator: cpu
max_epochs: 40
gradient_clip_val: 1.0
logger: false
enable_progress_bar: false
