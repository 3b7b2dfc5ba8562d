"""What the regularisers do. `config/regularisers.py` declares them.

Each rule is written once: it runs in a compiled loop on a CPU, and on whole tensors on a GPU.
"""
