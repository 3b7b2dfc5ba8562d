"""The regularisers, each written once: the same rule runs in a compiled loop on a CPU and on whole tensors on a GPU."""
