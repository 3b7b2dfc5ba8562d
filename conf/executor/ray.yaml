# docs/clusters.md explains this executor.
name: ray
# HOST:PORT of a cluster's head, `auto` or `local`. null is RAY_ADDRESS if that is set, else a private Ray (`local`).
address: null
