from pytorch_lightning import LightningModule
from torch.nn import functional


class Classifier(LightningModule):
    def __init__(self, net, optimizer, scheduler):
        super().__init__()
        self.net = net
        self.make_optimizer = optimizer
        self.make_scheduler = scheduler

    def training_step(self, batch, index):
        return self.score(batch, "train")

    def validation_step(self, batch, index):
        self.score(batch, "val")

    def test_step(self, batch, index):
        self.score(batch, "test")

    def score(self, batch, split):
        x, y = batch
        logits = self.net(x)
        loss = functional.cross_entropy(logits, y)
        accuracy = (logits.argmax(dim=1) == y).float().mean()
        self.log_dict(
            {f"{split}/loss": loss, f"{split}/acc": accuracy}, on_step=False, on_epoch=True
        )
        return loss

    def configure_optimizers(self):
        optimizer = self.make_optimizer(self.parameters())
        return {"optimizer": optimizer, "lr_scheduler": self.make_scheduler(optimizer)}
