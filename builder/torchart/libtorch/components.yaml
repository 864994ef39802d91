# What PyTorch's archives hold of other makers' work, beyond that whose licences its wheels have.
#
#   libraries   a pattern of the files that are it
#   built_in    a header of libtorch's, and the line in it that says that it is linked in statically
#   wheel       its maker's package with the licence, at a fixed version so that builds repeat
#   files       a pattern of the files to take from that; with `from`, only the text from that line on
#   url         the licence in its maker's repository, where there is no such package
#   with_torch  the folder that has it among the licences of PyTorch's wheels
format: 1
components:
  mkl:
    title: Intel oneMKL
    license: Intel Simplified Software License
    is_open: false
    libraries: '(lib)?mkl_.*'
    built_in: [include/ATen/Config.h, '#define AT_MKL_ENABLED() 1']
    wheel: [onemkl-license==2026.1.0, manylinux_2_28_x86_64]
    files: 'LICENSE\.txt|third-party-programs\.txt'
  intel-openmp:
    title: Intel's OpenMP runtime
    license: Intel End User License Agreement for Developer Tools
    is_open: false
    libraries: 'libiomp.*'
    wheel: [intel-openmp==2026.3.0, win_amd64]
    files: 'LICENSE\.txt|third-party-programs\.txt'
  gcc-runtime:
    title: GCC's runtime libraries
    license: GPL-3.0-or-later WITH GCC-exception-3.1
    libraries: 'lib(gomp|gfortran|quadmath)[-.].*'
    wheel: &openblas [scipy-openblas32==0.3.34.481.8, manylinux_2_28_x86_64]
    files: 'LICENSE\.txt'
    from: GCC RUNTIME LIBRARY EXCEPTION
  openblas:
    title: OpenBLAS, with LAPACK
    license: BSD-3-Clause
    libraries: 'libopenblas.*'
    wheel: *openblas
    files: 'LICENSE\.txt'
  arm-compute:
    title: Arm Compute Library
    license: MIT
    libraries: 'libarm_compute.*'
    url: https://raw.githubusercontent.com/ARM-software/ComputeLibrary/f44f09dfd263c2bb0238f4323e366a210e9d4aae/LICENSES/MIT.txt
  magma:
    title: MAGMA
    license: BSD-3-Clause
    libraries: 'libmagma.*'
    built_in: [include/ATen/cuda/CUDAConfig.h, '#define AT_MAGMA_ENABLED() 1']
    url: https://raw.githubusercontent.com/icl-utk-edu/magma/c8faa47e7d85b7fc119f0d848831de1cf001f8c3/COPYRIGHT
  nvpl:
    title: NVIDIA Performance Libraries
    license: NVIDIA's licence for those
    is_open: false
    libraries: 'libnvpl_.*'
  llvm-openmp:
    title: LLVM's OpenMP runtime
    license: Apache-2.0 WITH LLVM-exception
    libraries: 'libomp[-.].*'
    with_torch: third_party/llvm-openmp/
  libuv:
    title: libuv
    license: MIT
    libraries: 'uv\.dll'
    with_torch: third_party/tensorpipe/third_party/libuv/
