#!/usr/bin/env python3
"""Time Surmise's solver beside SciPy's L-BFGS-B on the dual of the same systems.

    python3 bench/solver.py        # needs Go, NumPy and SciPy

The Go benchmarks write out their systems and answers. SciPy solves each until no
residual exceeds 1e-6; Surmise goes on to 1e-9. Both use one thread. SciPy's time
leaves out building its matrices, and is the best of three settings of its memory.
"""

import json
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import numpy as np
from scipy import optimize, sparse

TOLERANCE = 1e-6
BENCHMARKS = "Figure6|Coupled"
SIZES = "x20_over_[0-9]+00$"


def run_surmise(folder: str) -> dict[str, float]:
    """Return each benchmark's best seconds per system, leaving its systems in folder."""
    output = subprocess.run(
        ["go", "test", "./cleanstage/internal/solver", "-run", "^$", "-bench", f"({BENCHMARKS})/{SIZES}",
         "-cpu", "1", "-count", "3", "-benchtime", "300ms", "-export", folder],
        cwd=Path(__file__).parent.parent, check=True, stdout=subprocess.PIPE, text=True,
    ).stdout
    best: dict[str, float] = {}
    for name, nanoseconds in re.findall(r"^Benchmark\w+/(\w+)\s+\d+\s+([\d.]+) ns/op", output, re.M):
        best[name] = min(best.get(name, np.inf), float(nanoseconds) / 1e9)
    return best


def run_scipy(system: dict, memory: int) -> tuple[float, float]:
    """Return the seconds taken, and the largest difference from Surmise's probabilities."""
    priors, bounds, equations = np.array(system["Priors"]), np.array(system["Bounds"]), system["Equations"]
    starts = np.cumsum([0] + [len(variables) for variables in equations])
    a = sparse.csr_array((np.ones(starts[-1]), np.concatenate(equations), starts), (len(bounds), len(priors)))
    transposed = a.T  # column-major, which multiplies faster here than a converted copy

    def probabilities(y: np.ndarray) -> np.ndarray:
        return priors * np.exp(transposed @ -y)  # exclusions alone, so none passes 1

    def dual(y: np.ndarray) -> tuple[float, np.ndarray]:
        p = probabilities(y)
        return p.sum() + bounds @ y, bounds - a @ p

    options = {"gtol": TOLERANCE, "ftol": 0, "maxcor": memory, "maxiter": 100_000, "maxfun": 100_000}
    began = time.perf_counter()
    result = optimize.minimize(dual, np.zeros(len(bounds)), jac=True, method="L-BFGS-B",
                               bounds=optimize.Bounds(0, np.inf), options=options)
    seconds = time.perf_counter() - began
    return seconds, np.abs(probabilities(result.x) - system["P"]).max()


def main() -> None:
    print(f"{'equations x width, tuples':28}{'Surmise ms':>12}{'SciPy ms':>12}{'ratio':>8}{'answers differ by':>20}")
    with tempfile.TemporaryDirectory() as folder:
        for name, ours in run_surmise(folder).items():
            systems = json.loads(Path(folder, name + ".json").read_text())
            runs = np.array([[run_scipy(system, memory) for system in systems] for memory in (3, 5, 10)])
            theirs, difference = runs[:, :, 0].mean(axis=1).min(), runs[:, :, 1].max()
            print(f"{name.replace('_', ' '):28}{ours * 1e3:12.3f}{theirs * 1e3:12.3f}{theirs / ours:8.1f}{difference:20.1e}")


if __name__ == "__main__":
    main()
