"""What an analyst would write in place of `gyre bfs` or `gyre wcc`, with pandas and SciPy.

usage: peer.py bfs|wcc integers|text GRAPH OUTPUT [SOURCE]

It writes the same rows as the command, in the same order, and uses one thread.
"""
import sys

import numpy as np
import pandas as pd
from scipy.sparse import csgraph, csr_array

algorithm, kind, path, output = sys.argv[1:5]
edges = pd.read_csv(path, sep=" ", header=None, na_filter=False, dtype=np.int64 if kind == "integers" else str)

# Integers are small enough to be the rows of the matrix. Text is numbered in order, so the least number has the least name.
if kind == "integers":
    src, dst = edges[0].to_numpy(), edges[1].to_numpy()
    names = np.arange(max(src.max(), dst.max()) + 1)
else:
    ends, names = pd.factorize(pd.concat([edges[0], edges[1]]), sort=True)
    src, dst = ends[: len(edges)], ends[len(edges) :]
del edges
matrix = csr_array((np.ones(len(src), dtype=bool), (src, dst)), shape=(len(names), len(names)))

if algorithm == "bfs":
    source = int(sys.argv[5]) if kind == "integers" else names.get_loc(sys.argv[5])
    hops = csgraph.dijkstra(matrix, indices=source, unweighted=True)
    rows = np.flatnonzero(np.isfinite(hops))
    values = hops[rows].astype(np.int64)
else:
    _, labels = csgraph.connected_components(matrix, connection="weak")
    _, least = np.unique(labels, return_index=True)
    present = np.zeros(len(names), dtype=bool)
    present[src] = present[dst] = True
    rows = np.flatnonzero(present)
    values = names[least[labels[rows]]]
pd.DataFrame({"vertex": names[rows], "value": values}).to_csv(output, sep="\t", header=False, index=False)
