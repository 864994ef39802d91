# What `doctor` recognises. Each of `matches` is a regular expression for one line, and <1> is its group.
# A line is explained by the first rule that fits it. A `last_resort` rule counts only if none above did.
format: 1

rules:
  - code: abi-cxx11-missing
    matches:
      - '(?:undefined symbol|Symbol not found):? _?_Z(?!N?K?St|T[TVIS]N?St)\w*(?:__cxx11|B5cxx11)'
      - 'undefined (?:reference to|symbol:) .?(?!std::|(?:VTT|vtable) for std::)[^`]*(?:__cxx11|abi:cxx11)'
    cause: Code with the cxx11 string ABI met a libtorch with the old one, cxx03.
    remedy: >-
      Use a cxx11 libtorch (the cxx11-abi zips, and every zip and wheel from 2.7 on), or compile with
      -D_GLIBCXX_USE_CXX11_ABI=0 and use a cxx03 triple.

  - code: abi-cxx03-missing
    matches:
      - 'undefined symbol: _ZNK?(?:3c10|2at|5torch|6caffe2)\w*(?:[EKRPIO_]|[EK][a-z]{1,3})Ss(?![a-z]{4})'
      - 'undefined (?:reference to|symbol:) .?(?:c10|at|torch|caffe2)::.*std::(?:string\b|basic_string<)'
    cause: Code with the old string ABI, cxx03, met a libtorch with the cxx11 one.
    remedy: Compile with -D_GLIBCXX_USE_CXX11_ABI=1 and use a cxx11 triple. From 2.7 on there is no cxx03 libtorch.

  - code: libtorch-mismatch
    matches:
      - '(?:undefined symbol|Symbol not found):? _?_ZN?K?(?:T[IV]N)?(?:3c10|2at|5torch|6caffe2)'
      - 'undefined reference to .(?:c10|at|torch|caffe2)::'
    cause: The code was compiled for another libtorch than the one that was linked or loaded.
    remedy: >-
      Build the wrapper against the libtorch that it ships with. If the process has loaded another libtorch,
      through Python or LD_LIBRARY_PATH, keep that one out. `torchart audit` lists the symbols.

  - code: cudnn-not-found
    matches: ['Could NOT find CUDNN', 'cudnn\w*\.h.{0,3} (?:No such file|file not found)']
    cause: CMake or the compiler found no cuDNN.
    remedy: For a CPU build, configure with -DGPU=OFF. For a GPU build, name a folder that holds cuDNN with --cuda-path.

  - code: nvtoolsext-missing
    matches: ['(?i:nvToolsExt.*(?:not found|cannot open|no such file|missing|not defined))', '(?i:(?:find|missing|links to:?|needs).*nvToolsExt)', '^CUDA::nvToolsExt$']
    cause: An older libtorch, or its CMake package, asks for nvToolsExt, which newer CUDA toolkits do not have.
    remedy: >-
      Build with torchart's CMakeLists.txt, which does not use find_package(Torch). If libnvToolsExt.so.1 is missing
      at run time, ship the one from libtorch's archive or from the nvidia-nvtx wheel.

  - code: cuda-not-found
    matches: ['Could NOT find CUDA', 'uses CUDA but I cannot find', 'CUDA_TOOLKIT_ROOT_DIR not found']
    cause: CMake looked for a CUDA toolkit and found none.
    remedy: For a CPU build, use a CPU libtorch and -DGPU=OFF. For a GPU build, name a toolkit with --cuda-path.

  - code: driver-missing
    matches: ['lib(?:cuda|nvidia-ml)\.so[.\d]*(?:: cannot open|,? needed by| => not found)', 'Found no NVIDIA driver', 'cannot find -lcuda\b']
    cause: Something needs NVIDIA's driver, and this machine has none.
    remedy: >-
      Use the CPU variant, or install the driver; a container has to be started with the GPU. A library that
      links libcuda cannot load without it: `torchart audit` shows which one does.

  - code: driver-too-old
    matches: ['driver version is insufficient', 'NVIDIA driver on your system is too old']
    cause: NVIDIA's driver is older than this build's CUDA release.
    remedy: Update the driver, or build an older --variant. `torchart doctor` shows which CUDA the driver supports.

  - code: nvrtc-builtins-missing
    matches: ['failed to open (?:lib)?nvrtc-builtins', 'nvrtc-builtins\S* (?:cannot open|=> not found)']
    cause: NVRTC opens libnvrtc-builtins at run time, under exactly that name, and did not find it.
    remedy: Put the one of the same CUDA release beside libnvrtc, with no hash in its name. `torchart build` ships it.

  - code: cudnn-missing
    matches: ['(libcudnn\w*\.so[.\d]*)(?:: cannot open|,? needed by| => not found)', 'Unable to load any of \{?(libcudnn\w*\.so)', 'Could not load library (libcudnn\w*\.so[.\d]*\d)']
    cause: <1> was not found. cuDNN is several libraries, most of which are opened only at run time.
    remedy: Build with --cuda-libs bundle, or set the JLL's preference cuda_path to a folder that holds all of cuDNN.

  - code: cuda-library-missing
    matches: ['(lib(?:cublas|cudart|cufft|curand|cusolver|cusparse|cupti|cufile|nccl|nvrtc|nvJitLink|nvshmem)[\w-]*\.so[.\d]*)(?:: cannot open|,? needed by| => not found)']
    cause: A CUDA build needs NVIDIA's <1>, which was not found. Several official zips leave it out.
    remedy: Build with --cuda-libs bundle, or set the JLL's preference cuda_path. With no GPU, use the CPU variant.

  - code: glibcxx-too-old
    matches: ['version .((?:GLIBCXX|CXXABI)_[\d.]+). not found']
    cause: A library needs <1>, and the libstdc++ in the process is older. Julia brings its own.
    remedy: Use a newer Julia, or build the wrapper with an older GCC through --toolchain.

  - code: glibc-too-old
    matches: ['version .(GLIBC_[\w.]+). not found']
    cause: A library needs <1>, and this machine's glibc is older.
    remedy: >-
      If it is the wrapper, build it with an older sysroot through --toolchain. If it is libtorch, choose an older
      release or a newer distribution. `torchart audit` gives the floors of both.

  - code: no-kernel-image
    matches: ['no kernel image']
    cause: The build has no code for this GPU. It was pruned for others, or its variant does not cover it.
    remedy: Ask `torchart archs PATH --gpu X.Y`, then build with that --cuda-arch or with another --variant.

  - code: gpu-architecture-unsupported
    matches: ['(?i:unsupported gpu architecture .?(\w+))', 'Unknown CUDA arch\w* \(?([\w.+]+)']
    cause: This nvcc does not know <1>. It is too new for it, or has been dropped.
    remedy: Take it out of --cuda-arch, or use an nvcc of the variant's release. `torchart archs PATH --format cmake` gives libtorch's list.

  - code: executable-stack
    matches: ['cannot enable executable stack']
    cause: A library asks for an executable stack, which glibc refuses from 2.41 on.
    remedy: Build the artifact with `torchart build`, which clears the flag, or run `patchelf --clear-execstack` on the library.

  - code: cxx-standard-too-old
    matches:
      - 'C\+\+\d\d or later compatible compiler is required'
      - 'You need C\+\+\d\d to compile'
      - 'unrecognized command.line option .-std=(?:c|gnu)\+\+'
      - 'error: .*only available (?:with|from) .?(?:-std=|C\+\+\d\d)'
      - 'note: .std::\w+. is only available from C\+\+\d\d'
      - 'requires the language dialect "CXX\d+"'
    cause: The C++ standard in use is older than libtorch's headers need.
    remedy: Compile with the standard that `torchart list` gives for the release, and with a compiler that has it.

  - code: compiler-out-of-memory
    matches:
      - 'Killed signal terminated program'
      - 'internal compiler error: Killed'
      - 'unable to execute command: Killed'
      - 'virtual memory exhausted'
      - 'cc1plus: out of memory'
      - 'error C1060'
    cause: The compiler ran out of memory, or was killed for using too much.
    remedy: Build with --jobs 1, or give the machine more memory or swap.

  - code: disk-full
    matches: ['No space left on device', 'Disk quota exceeded']
    cause: The disk is full.
    remedy: Free some space; `torchart cache clean` may help. Or move TORCHART_CACHE_DIR and TMPDIR to another disk.

  - code: two-openmp-runtimes
    matches: ['OMP: Error #15']
    cause: The process has loaded two OpenMP runtimes.
    remedy: Have every library use the one that libtorch ships. `torchart audit` names an artifact's own.

  - code: wrong-machine-type
    matches: ['wrong ELF class', 'incompatible architecture', 'is not a valid Win32 application']
    cause: The library was built for another kind of processor.
    remedy: Use the artifact for this machine's triple.

  - code: wrapper-not-loaded
    last_resort: true
    matches: ['could not load library .*?(lib(?:doeye_caml|torch_c_api))']
    cause: >-
      Julia could not open <1>. By its bare name it is found only after the JLL has loaded it, and only if its
      SONAME has no version. A JLL with no build for this platform loads nothing.
    remedy: Run `using Torch_jll; Torch_jll.is_available()`. If that is true, run `torchart audit` on Torch_jll.artifact_dir.

  - code: library-missing
    last_resort: true
    matches: ['([\w.+-]+\.so[.\d]*): cannot open shared object file', 'Library not loaded: (\S+)']
    cause: The loader did not find <1>.
    remedy: '`torchart audit` on the artifact shows which library needs it, and whether it is shipped.'
