"""CLBlast's routines, from source and then from the binaries that CLBlast keeps in memory."""

import sys

from rig import open_rig, skip

KERNELS = ("Xgemm", "XgemmDirectNT", "Xgemv", "Xaxpy", "Xdot", "XdotEpilogue")

if len(sys.argv) < 3:
    skip("libclblast-dev was not installed when the build was configured")

with open_rig() as rig:
    rig.run("from source", sys.argv[2]).expect_specialized(*KERNELS)
    rig.run("from binaries", sys.argv[2], rig.cache).expect_specialized(*KERNELS)
