"""What there is to measure."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# These test how a platform adapts, or its images, and count in no mean unless they are named.
SCENARIOS = ["changing", "many", "phases", "resample", "shrinking"]
BENCHMARKS = sorted(
    source.stem
    for source in (ROOT / "bench/programs").glob("*.c")
    if source.stem not in (*SCENARIOS, "costs", "growth", "overhead", "peak")
)
DEMO = {
    "gemm": "matrix product",
    "convolution": "image filter",
    "commutator": "small complex matrices",
    "fft": "Fourier transforms",
    "ising": "Monte Carlo on a lattice",
}

# The scripts of bench/apps, and the packages that each needs.
WORKLOADS = {
    "dpnp_arrays": ["dpnp"],
    "opencv_tapi": ["opencv-python-headless"],
    "openmm_implicit": ["openmm"],
    "openmm_pme": ["openmm"],
    "pyfai_integrate": ["pyfai", "pyopencl", "mako"],
    "pyfr_vortex": ["pyfr", "mpich"],
    "pyopencl_algorithms": ["pyopencl", "mako"],
    "pyopencl_arrays": ["pyopencl", "mako"],
    "reikna_spectral": ["reikna", "pyopencl"],
    "silx_tomography": ["silx", "pyopencl", "mako"],
    "tinygrad_convnet": ["tinygrad", "numpy"],
}

# PoCL and NVIDIA's OpenCL cannot run these. Their stock platform is the CPU runtime that their
# packages bring, at this path in the environment. They run only if they are named.
OWN_STOCK = {"dpnp_arrays": "lib/libintelocl.so"}

TOP_LEVEL = 3
SPECIALIZATIONS: list[str] = re.findall(
    r'X\(SPEC_\w+, "(\w+)"', (ROOT / "base/specialization.h").read_text()
)


class SetupError(Exception):
    """Nothing can be measured until the user fixes this."""
