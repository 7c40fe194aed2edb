"""A program that turns a MATLAB file on standard input into a pickle of its shapes and small enough variables.

SciPy's reader crashes the interpreter on some damaged files, so it runs in a process of its own.
"""

import io
import math
import pickle
import sys
import warnings

if __name__ == "__main__":
    from scipy.io import loadmat, whosmat

    warnings.simplefilter("error")
    data, max_cells = sys.stdin.buffer.read(), int(sys.argv[1])
    shapes = {name: shape for name, shape, kind in whosmat(io.BytesIO(data)) if kind != "struct"}
    names = [name for name, shape in shapes.items() if math.prod(shape) <= max_cells]
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        saved = loadmat(io.BytesIO(data), variable_names=names)
    for name in names:
        if hasattr(saved[name], "toarray"):
            saved[name].check_format(full_check=True)
    pickle.dump((shapes, {name: saved[name] for name in names}), sys.stdout.buffer)
