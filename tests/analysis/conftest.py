from written_sweeps import make_sweep, sweep

__all__ = ["make_sweep", "sweep"]
