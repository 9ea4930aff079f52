"""Usage: sml_on_soar.py -m MODULE [ARGUMENT...]. Runs an SML program on Soar, with no port open."""

import runpy
import sys

import soar_sml

if __name__ == "__main__":
    create = soar_sml.Kernel.CreateKernelInNewThread
    soar_sml.Kernel.CreateKernelInNewThread = staticmethod(lambda *port: create(0))
    sys.modules["Python_sml_ClientInterface"] = soar_sml
    del sys.argv[:2]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
