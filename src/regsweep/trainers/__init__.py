"""What runs in a worker: the trainers. Nothing here imports Hydra, Optuna or MLflow."""
