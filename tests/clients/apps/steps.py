"""Launches one kernel once, with the loop bound given on the command line."""

import sys

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array

SOURCE = """
kernel void advance(global uint *x, int steps)
{
    for (int i = 0; i < steps; i++)
        x[get_global_id(0)] = 3 * x[get_global_id(0)] + 1;
}
"""

steps = int(sys.argv[1])
queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
x = np.arange(256, dtype=np.uint32)
device_x = cl_array.to_device(queue, x)
cl.Program(queue.context, SOURCE).build().advance(
    queue, x.shape, (64,), device_x.data, np.int32(steps)
)
np.testing.assert_array_equal(device_x.get(), 3**steps * x + (3**steps - 1) // 2)
