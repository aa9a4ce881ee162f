"""Builds the C extension. The rest of the package's description is in pyproject.toml."""

import os
import sysconfig
from pathlib import Path

import numpy as np
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

FLAGS = [
    "-std=c11",
    os.environ.get("GPUACCEL_OPTIMIZE", "-O2"),  # -O3 builds more slowly and runs no faster
    "-g1",
    "-fvisibility=hidden",
    "-pthread",
    # Reordering or fusing would change which cells recur. These come after the user's CFLAGS.
    "-fno-fast-math",
    "-ffp-contract=off",
]
WARNINGS = ["-Wall", "-Wextra", "-Wshadow", "-Wconversion", "-Wstrict-prototypes"]
if os.environ.get("GPUACCEL_WERROR") == "1":
    WARNINGS.append("-Werror")

# Only these files may use newer instructions: they run after the processor has been checked.
AVX2 = ["-mavx2", "-mbmi", "-mbmi2", "-mlzcnt", "-mpopcnt"]
X86_FLAGS = {"csrc/cpu/isa/avx2.c": AVX2, "csrc/cpu/isa/avx512.c": [*AVX2, "-mavx512f"]}


def files(pattern: str) -> list[str]:
    return sorted(path.as_posix() for path in Path("csrc").rglob(pattern))


class BuildWithInstructionSets(build_ext):
    def build_extension(self, ext: Extension) -> None:
        if sysconfig.get_platform().endswith("x86_64"):
            ext.extra_objects = [
                built
                for source, flags in X86_FLAGS.items()
                for built in self.compiler.compile(
                    [source],
                    output_dir=self.build_temp,
                    include_dirs=ext.include_dirs,
                    extra_postargs=ext.extra_compile_args + flags,
                )
            ]
        super().build_extension(ext)


setup(
    ext_modules=[
        Extension(
            "gpuaccel._core",
            sources=[source for source in files("*.c") if source not in X86_FLAGS],
            depends=[*files("*.h"), *X86_FLAGS],
            include_dirs=["csrc", "csrc/include"],
            libraries=["m"],
            extra_compile_args=[*FLAGS, *WARNINGS, "-isystem", np.get_include()],
            extra_link_args=["-pthread"],
        )
    ],
    cmdclass={"build_ext": BuildWithInstructionSets},
)
