"""The project's own training command. To sweep the same config, in this folder:

regsweep sweep project=configs/train.yaml 'space.data.args.jitter={low:0,high:0.5}'
"""

import hydra
from hydra.utils import instantiate
from pytorch_lightning import seed_everything


@hydra.main(config_path="configs", config_name="train", version_base="1.3")
def train(config):
    seed_everything(config.seed)
    data = instantiate(config.data)
    model = instantiate(config.model)
    callbacks = [instantiate(node) for node in config.callbacks.values()]
    trainer = instantiate(config.trainer, callbacks=callbacks)
    trainer.fit(model, data)
    trainer.test(model, data, ckpt_path="best")


if __name__ == "__main__":
    train()
