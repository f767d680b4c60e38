"""Checks pyopencl's arrays, reduction, scan and random numbers against numpy."""

import warnings

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array
from numpy.testing import assert_allclose, assert_array_equal
from pyopencl import clmath
from pyopencl.clrandom import PhiloxGenerator
from pyopencl.scan import GenericScanKernel

COUNT = 100_003  # fills no work-group evenly


def check_arrays(queue, random):
    x, y = random.uniform(0.5, 2, (2, COUNT)).astype(np.float32)
    device_x, device_y = cl_array.to_device(queue, x), cl_array.to_device(queue, y)
    assert_allclose(clmath.exp(device_x * device_y).get(), np.exp(x * y), rtol=1e-6)

    # The same kernel again, now with one buffer as all its arguments and at an offset.
    tail = device_x[3:]
    tail *= tail
    x[3:] *= x[3:]
    assert_array_equal(device_x.get(), x)


def check_reduction(queue, random):
    x, y = random.integers(-100, 100, (2, COUNT), dtype=np.int32)
    total = cl_array.dot(cl_array.to_device(queue, x), cl_array.to_device(queue, y))
    assert_array_equal(total.get(), np.dot(x, y))


def check_scan(queue, random):
    x = random.integers(-100, 100, COUNT, dtype=np.int32)
    scan = GenericScanKernel(
        queue.context,
        np.int32,
        arguments="__global int *x, __global int *sums",
        input_expr="x[i]",
        scan_expr="a + b",
        neutral="0",
        output_statement="sums[i] = item;",
    )
    sums = cl_array.empty(queue, COUNT, np.int32)
    scan(cl_array.to_device(queue, x), sums)
    assert_array_equal(sums.get(), np.cumsum(x))


def philox(counter, key):
    """Philox 4x32 with ten rounds, on columns of 32-bit words held in 64 bits."""
    low, shift = np.uint64(0xFFFFFFFF), np.uint64(32)
    for _ in range(10):
        p, q = counter[0] * np.uint64(0xD2511F53), counter[2] * np.uint64(0xCD9E8D57)
        counter = [
            (q >> shift) ^ counter[1] ^ key[0],
            q & low,
            (p >> shift) ^ counter[3] ^ key[1],
            p & low,
        ]
        key = [(key[0] + np.uint64(0x9E3779B9)) & low, (key[1] + np.uint64(0xBB67AE85)) & low]
    return counter


def check_random(queue, _):
    key, counter = 12345, [1, 2, 3, 4]
    generator = PhiloxGenerator(queue.context, key=[key], counter=list(counter))
    numbers = generator.uniform(queue, COUNT, np.float32).get()
    assert_allclose([numbers.mean(), numbers.var()], [1 / 2, 1 / 12], rtol=0.02)

    # A work-item's first four numbers come from the given counter, with its id in the key.
    items = np.arange(32, dtype=np.uint64)
    words = philox(
        [np.full_like(items, word) for word in counter], [items, np.full_like(items, key)]
    )
    assert_allclose(numbers[: 4 * len(items)], np.stack(words, 1).ravel() / 2**32, atol=1e-6)


def main():
    # pyopencl only warns of a build log, and of a binary that it could not load.
    warnings.simplefilter("error", UserWarning)
    queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
    for check in (check_arrays, check_reduction, check_scan, check_random):
        check(queue, np.random.default_rng(1))
        print(f"{check.__name__}: right")


main()
