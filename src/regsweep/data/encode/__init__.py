"""Encoders: from raw rows to a network's inputs. Exported models carry them."""
