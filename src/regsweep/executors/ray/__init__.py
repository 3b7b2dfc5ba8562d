"""Runs jobs on Ray: `executor` in the driver, `relay` in its child, and `worker` on the nodes.

Only the relay connects to Ray. A process that does gets Ray's signal handlers and log lines,
blocks for minutes on a wrong address, and is ended without an exception when the cluster goes.
None of that may happen to the driver.
"""
