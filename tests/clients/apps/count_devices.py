"""Prints how many devices the first platform has."""

import ctypes

CL_DEVICE_TYPE_ALL = ctypes.c_uint64(0xFFFFFFFF)

loader = ctypes.CDLL("libOpenCL.so.1")
platform = ctypes.c_void_p()
count = ctypes.c_uint()
if loader.clGetPlatformIDs(1, ctypes.byref(platform), None) == 0:
    loader.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, None, ctypes.byref(count))
print(count.value)
