"""pyopencl's algorithms, from source and then from the binaries that pyopencl saved."""

from rig import APPS, expect, find_pyopencl, open_rig, snapshot

python = find_pyopencl()
with open_rig() as rig:
    saved = rig.home / "cache" / "pyopencl"
    cold = rig.run("from source", python, APPS / "algorithms.py")
    cold.expect_specialized()
    binaries = snapshot(saved, "binary")
    expect(binaries, "pyopencl saved no binary")

    rig.empty_cache()
    warm = rig.run("from binaries", python, APPS / "algorithms.py")
    warm.expect_specialized(*cold.kernels())
    expect(snapshot(saved, "binary") == binaries, "pyopencl built from source again")
