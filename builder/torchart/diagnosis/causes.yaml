# What `doctor` says of each cause, by its code. diagnoses.yaml recognises them.
# <1> is what the rule captured, and <namespace> its part before ::.
# <symbol> is the missing symbol, <user> the file that needs it, and <owner> its library.
causes:
  abi-cxx03-missing:
    cause: Code with the old string ABI, cxx03, met a libtorch with the cxx11 one.
    remedy: Compile with -D_GLIBCXX_USE_CXX11_ABI=1 and use a cxx11 triple. From 2.7 on there is no cxx03 libtorch.
  abi-cxx11-missing:
    cause: Code with the cxx11 string ABI met a libtorch with the old one, cxx03.
    remedy: >-
      Use a cxx11 libtorch (the cxx11-abi zips, and every zip and wheel from 2.7 on), or compile with
      -D_GLIBCXX_USE_CXX11_ABI=0 and use a cxx03 triple.
  abi-other-library:
    cause: >-
      Code with the old string ABI, cxx03, met a library with the cxx11 one. An old libtorch imposes cxx03 on all that
      links it.
    remedy: Use a cxx11 libtorch (every one from 2.7 on), or build that library with -D_GLIBCXX_USE_CXX11_ABI=0.
  artifact-entry-wrong:
    cause: The entry in Artifacts.toml does not match the tarball that its URL gives.
    remedy: Run `torchart verify`, then build or publish the entry again.
  artifact-not-downloaded:
    cause: Julia could not get the artifact <1>.
    remedy: >-
      Run `Pkg.instantiate()` with a network. A file:// URL works only on the machine that built it; `torchart verify`
      tries each URL.
  artifact-not-in-app:
    cause: The compiled app was shipped without its artifact <1>, and cannot download one.
    remedy: >-
      Ship the app's whole folder, with share/julia/artifacts. Give PackageCompiler's create_app
      include_lazy_artifacts=true, so that it copies them there.
  class-missing:
    cause: The model needs <1>, which is a C++ class of an extension.
    remedy: Give `torchart install` that extension's package, library or C++ sources as --operators PATH.
  cmake-file-absent:
    cause: libtorch's CMake files name a file or a folder that is not there, for <1>.
    remedy: >-
      Unpack all of libtorch, and keep lib/, include/ and share/ side by side. If the path is one of the machine that built
      libtorch, build with torchart's CMakeLists.txt, which does not use find_package(Torch).
  compiler-out-of-memory:
    cause: The compiler ran out of memory, or was killed for using too much.
    remedy: Build with --jobs 1, or give the machine more memory or swap.
  cpu-build:
    cause: CUDA was asked of a CPU build of libtorch.
    remedy: Use the device "cpu", or build a CUDA --variant.
  cuda-library-missing:
    cause: A CUDA build needs NVIDIA's <1>, which was not found. Several official zips leave it out.
    remedy: Build with --cuda-libs bundle, or set the JLL's preference cuda_path. With no GPU, use the CPU variant.
  cuda-not-found:
    cause: CMake looked for a CUDA toolkit and found none.
    remedy: For a CPU build, use a CPU libtorch and -DGPU=OFF. For a GPU build, name a toolkit with --cuda-path.
  cuda-not-linked:
    cause: >-
      This is a CUDA build, but libtorch_cuda was not loaded, as the linker drops a library that no symbol is taken
      from.
    remedy: Link torch_cuda with -Wl,--no-as-needed, or open it before the first call.
  cudnn-dropped-gpu:
    cause: The cuDNN in use has no code for this GPU. From 9.11 on it has dropped the GTX 1080, P100 and V100.
    remedy: Run `torchart install --variant cu126 --cuda-libs bundle`, and do not load cuDNN.jl beside it.
  cudnn-missing:
    cause: >-
      <1> was not found. cuDNN is several libraries, most of which are opened only at run time.
    remedy: >-
      Build with --cuda-libs bundle, or set the JLL's preference cuda_path to a folder that holds all of cuDNN.
  cudnn-not-found:
    cause: CMake or the compiler found no cuDNN.
    remedy: >-
      For a CPU build, configure with -DGPU=OFF. For a GPU build, name a folder that holds cuDNN with --cuda-path.
  cxx-library-mismatch:
    cause: The code was compiled with GCC's libstdc++, but libtorch for macOS uses libc++.
    remedy: Compile with Apple's clang.
  cxx-standard-too-old:
    cause: The C++ standard in use is older than the code needs.
    remedy: >-
      For libtorch, compile with the standard that `torchart list` gives for the release, and with a compiler that has
      it.
  derivative-missing:
    cause: The library of <1> has no derivative for it. Its package may have one only in Python.
    remedy: Give the operator detached inputs, or register a kernel for Autograd in C++.
  device-in-model-code:
    cause: The model's own code names a device, which TorchScript keeps wherever the model is loaded.
    remedy: Save the model with torch.export.save, which runs on any device, or trace it on the device that you use.
  disk-full:
    cause: The disk is full.
    remedy: Free some space; `torchart cache clean` may help. Or move TORCHART_CACHE_DIR and TMPDIR to another disk.
  dll-missing:
    cause: Windows did not find <1> or, more often, a DLL that it needs.
    remedy: >-
      Install Microsoft's Visual C++ Redistributable, and keep all DLLs in one folder. The wheel of 2.4.0 lacks
      libomp140, and that of 2.3.1 lacks MKL: use 2.4.1 or later.
  dll-not-executable:
    cause: Windows refuses a DLL that is not marked as executable, as when its tarball gave it the mode 644.
    remedy: Pack it with the mode 755, which `torchart audit` checks. For now, `chmod(path, 0o755)` in Julia mends the file.
  driver-mismatch:
    cause: NVIDIA's kernel module and its libcuda are of different versions, as after an update.
    remedy: Restart the machine. In a container, remove any libcuda of its own.
  driver-missing:
    cause: Something needs NVIDIA's driver, and this machine has none.
    remedy: >-
      Use the CPU variant, or install the driver; a container has to be started with the GPU. A library that links
      libcuda cannot load without it: `torchart audit` shows which one does.
  driver-too-old:
    cause: NVIDIA's driver is older than this build's CUDA release.
    remedy: Update the driver, or build an older --variant. `torchart doctor` shows which CUDA the driver supports.
  element-type-unknown:
    cause: libtorch has data_ptr and item only for its own element types, and <1> is none of them here.
    remedy: Write a type of a fixed width, such as int64_t or int8_t.
  executable-stack:
    cause: A library asks for an executable stack, which glibc refuses from 2.41 on.
    remedy: >-
      Build the artifact with `torchart build`, which clears the flag, or run `patchelf --clear-execstack` on the
      library.
  experts-in-python:
    cause: The model was exported with <1>, an operator that is written in Python.
    remedy: Load the model with experts_implementation="batched_mm", and export it again.
  glibc-on-musl:
    cause: >-
      A library that was built for glibc met a system with musl, such as Alpine. There is no libtorch for musl.
    remedy: Use a distribution or container image with glibc, such as Debian.
  glibc-too-old:
    cause: A library needs <1>, and this machine's glibc is older.
    remedy: >-
      If it is the wrapper, build it with an older sysroot through --toolchain. If it is libtorch, choose an older
      release or a newer distribution. `torchart audit` gives the floors of both.
  glibcxx-too-old:
    cause: A library needs <1>, and the libstdc++ in use is older. Julia brings its own.
    remedy: >-
      If libtorch needs it, use a newer Julia, or a compiler with a newer libstdc++. If only the wrapper does, build it
      with an older GCC. `torchart audit` gives the floors of both.
  gpu-architecture-unsupported:
    cause: This nvcc does not know <1>. It is too new for it, or has been dropped.
    remedy: >-
      Take it out of --cuda-arch, or use an nvcc of the variant's release. `torchart archs PATH --format cmake` gives
      libtorch's list.
  gpu-out-of-memory:
    cause: The GPU's memory is used up.
    remedy: Use smaller batches, and `no_grad` where you need no gradients. `at_empty_cache()` frees what libtorch keeps for reuse.
  headers-twice:
    cause: The compiler has read two copies of libtorch's headers.
    remedy: Keep one on the include path, and include no header by a path into another. `-H` lists each file that is read.
  input-not-contiguous:
    cause: The code takes a view of a tensor that does not lie row by row, such as a transposed one.
    remedy: Give it `aten_contiguous(t)`.
  instruction-unknown:
    cause: libtorch, or a library beside it, has used an instruction that this processor lacks.
    remedy: >-
      On x86_64, set ATEN_CPU_CAPABILITY=default, and let a virtual machine show its real processor. On an older ARM board,
      such as a Raspberry Pi 4, choose another --torch-version, or give your distribution's libtorch as --libtorch.
  jll-too-old:
    cause: This version of the JLL has no product <1>.
    remedy: Look at its version with `Pkg.status`, and use the one that the package asks for.
  library-missing:
    cause: The loader did not find <1>.
    remedy: >-
      `torchart audit` on the artifact shows which library needs it, and whether it is shipped.
  library-not-found-by-linker:
    cause: The linker was not told where the library <1> is.
    remedy: Add libtorch's lib/ to its search path. Only a CUDA build has the libraries with cuda in their names.
  library-not-linked:
    cause: The link line lacks <owner>, or has it before the code that needs <symbol>.
    remedy: >-
      Add it after your own objects. For libtorch, link torch, torch_cpu and c10, and for a GPU also torch_cuda and
      c10_cuda.
  libtorch-mismatch:
    cause: The code was compiled for another libtorch than the one that was linked or loaded.
    remedy: >-
      Build the wrapper against the libtorch that it ships with. If the process has loaded another libtorch, through
      Python or LD_LIBRARY_PATH, keep that one out. `torchart audit` lists the symbols.
  macos-too-old:
    cause: The library was built for a newer macOS than this one.
    remedy: Update macOS, or use an older release. `torchart audit` gives the oldest macOS that a build runs on.
  mapping-refused:
    cause: The system would not map <1>. Its folder is mounted noexec, or the limit on memory is too low.
    remedy: Move the library or the Julia depot to another disk, or raise `ulimit -v`.
  mkl-kernels-missing:
    cause: MKL opens the libraries with its kernels at run time, and could not. No needed list names them.
    remedy: Put all the mkl libraries of one version beside mkl_core.
  mkl-mixed:
    cause: >-
      <user> did not find <symbol>: MKL's libraries are of different versions, or mkl_core was not opened for them.
    remedy: Keep one MKL on the library path, and link mkl_rt or preload mkl_core.
  mkl-too-new:
    cause: This libtorch was built for an MKL older than 2024.1, and later ones no longer have <symbol>.
    remedy: Install mkl 2024.0 or older, or use one of PyTorch's own archives, which have MKL built in.
  model-file-damaged:
    cause: The file is cut short or damaged, or is only the pointer that git LFS leaves in its place.
    remedy: Download it again. `load_model` and `load_weights` say what a file really is.
  model-of-other-kind:
    cause: The file is no TorchScript model. It may hold only weights, or an exported model.
    remedy: Read it with `load_weights` or `load_model`, which tell the kinds apart.
  model-too-new:
    cause: A newer PyTorch than this libtorch has saved the file.
    remedy: Give `torchart install` that release as --torch-version.
  mps-no-float64:
    cause: Apple's GPU has no Float64, which is Julia's usual type.
    remedy: Make the tensor from Float32 values.
  mps-operator-missing:
    cause: libtorch has no kernel of <1> for Apple's GPU.
    remedy: Set PYTORCH_ENABLE_MPS_FALLBACK=1 before you start Julia, to run it on the CPU.
  msvc-settings-differ:
    cause: The code and a library differ in MSVC's <1>, as a debug and a release build do.
    remedy: Compile with /MD and in release mode, as libtorch was.
  musl-on-glibc:
    cause: A library that was built for musl met a system with glibc, which has no <1>.
    remedy: Use the build for glibc.
  no-build-for-platform:
    cause: The JLL has no build for this platform, so it has loaded and defined nothing.
    remedy: >-
      `torchart install` builds one for this machine.
  no-kernel-image:
    cause: The build has no code for this GPU. It was pruned for others, or its variant does not cover it.
    remedy: Ask `torchart archs PATH --gpu X.Y`, then build with that --cuda-arch or with another --variant.
  no-quantized-engine:
    cause: No engine that can run the model's quantized operators is chosen.
    remedy: Call `torchart_set_quantized_engine("qnnpack")` before you load the model, or name the engine that it was quantized for.
  not-a-library:
    cause: >-
      The file <1> is no library for this system. It may be empty, cut short, a text in place of a link, or for another
      system.
    remedy: Look at it with `file`, and get a whole copy.
  nvidia-mismatch:
    cause: The <1> that was loaded is older than this build needs, or belongs to another set of NVIDIA's libraries.
    remedy: >-
      Take other CUDA installations off LD_LIBRARY_PATH, so that the libraries that came with libtorch are used.
  nvrtc-builtins-missing:
    cause: NVRTC opens libnvrtc-builtins at run time, under exactly that name, and did not find it.
    remedy: >-
      Put the one of the same CUDA release beside libnvrtc, with no hash in its name. `torchart build` ships it.
  nvtoolsext-missing:
    cause: An older libtorch, or its CMake package, asks for nvToolsExt, which newer CUDA toolkits do not have.
    remedy: >-
      Build with torchart's CMakeLists.txt, which does not use find_package(Torch). If libnvToolsExt.so.1 is missing at
      run time, ship the one from libtorch's archive or from the nvidia-nvtx wheel.
  older-dll-loaded:
    cause: >-
      Windows took another DLL of the same name, such as an older msvcp140.dll, from PATH or from the folder of the
      program.
    remedy: Update the Visual C++ Redistributable, and take other copies off PATH.
  openmp-missing:
    cause: >-
      The OpenMP runtime is missing: <1> was not found.
    remedy: >-
      Use the one in libtorch's lib/, and link your own code with -fopenmp. The macOS zips before 2.4 have none, but
      their wheels do.
  openmp-too-old:
    cause: An older OpenMP runtime, without <1>, was found before the one that the library needs.
    remedy: >-
      Take the folder of the older libgomp off LD_LIBRARY_PATH, or load libtorch before the package that brings it.
  operator-missing:
    cause: The model needs the operator <1>, which belongs to <namespace> and is no part of libtorch.
    remedy: >-
      Give `torchart install` the package, the library or the C++ sources of <namespace> as --operators PATH. An operator
      that is written in Python cannot be added.
  operator-of-other-release:
    cause: The model needs PyTorch's operator <1>, which this release of libtorch does not have.
    remedy: Give `torchart install` the release that saved the model as --torch-version.
  operators-twice:
    cause: Two libraries register operators or classes in the namespace <1>, as two copies of one do.
    remedy: Load only one. If they are different libraries, write TORCH_LIBRARY_FRAGMENT in them, and give each operator its own name.
  optimized-for-inference:
    cause: The model was probably saved after torch.jit.optimize_for_inference, whose result cannot be loaded again.
    remedy: Save it before that call. A model that is only frozen with torch.jit.freeze can be loaded.
  package-input-refused:
    cause: An AOTInductor package has refused an input. With AOTI_RUNTIME_CHECK_INPUTS set, it refuses even a dynamic size of 1.
    remedy: Unset that variable, and give the shapes and dtypes that `display(model)` lists.
  quantization-in-python:
    cause: The model was quantized with <1>, an operator that is written in Python.
    remedy: Decompose it before you save the program, as the manual's page on models shows.
  segment-misaligned:
    cause: >-
      The segments of <1> are damaged, as strip does to a file that patchelf has edited, or it was built for smaller
      memory pages.
    remedy: Take an untouched copy. `torchart build` strips libtorch without that damage.
  signature-refused:
    cause: macOS refuses the signature of a library, or has put the download into quarantine.
    remedy: >-
      Run `xattr -dr com.apple.quarantine` on its folder. If it was changed, sign it with `codesign --force --sign -`.
  sources-for-other-release:
    cause: This libtorch has no <1>, so the sources were probably written for another release.
    remedy: Build with the release that they were written for, or let torchart generate the wrapper for this one.
  static-tls:
    cause: The static thread-local storage of the process was used up when <1> needed some.
    remedy: >-
      Load that library first, for example with LD_PRELOAD, or set GLIBC_TUNABLES=glibc.rtld.optional_static_tls=16384.
  symbol-undefined:
    cause: No library that was loaded has <symbol>, which <user> needs.
    remedy: >-
      `torchart audit` on its folder shows which library should have it. Another version of that one may have been
      loaded first.
  tensors-on-two-devices:
    cause: One call has tensors from two devices.
    remedy: Move the inputs to the model's device with `to!`.
  toolkit-does-not-fit:
    cause: CUDA.jl has chosen <1>, and the build is for another.
    remedy: Run `torchart install` again, which takes a variant that fits, or choose another toolkit with CUDA.set_runtime_version!.
  torch-config-not-found:
    cause: CMake did not find TorchConfig.cmake.
    remedy: >-
      Give it libtorch's folder, as an absolute path, in -DCMAKE_PREFIX_PATH. An artifact has that file if it was built
      --with-headers.
  torch-headers-not-found:
    cause: The compiler did not find <1>.
    remedy: >-
      Add libtorch's include/ and include/torch/csrc/api/include/ to its path. If they are there, this release has no
      such header.
  tree-hash-mismatch:
    cause: >-
      The unpacked artifact does not have its tree hash, as happens on a file system that keeps no modes, links or case.
    remedy: Move the Julia depot to such a file system as ext4, APFS or NTFS. Under WSL, keep it out of /mnt.
  two-libtorchs:
    cause: The process or the link has libraries from two copies of libtorch.
    remedy: >-
      Keep one out: look at LD_LIBRARY_PATH, at Python's torch, and at other packages that bring their own.
  two-openmp-runtimes:
    cause: The process has loaded two OpenMP runtimes.
    remedy: Have every library use the one that libtorch ships. `torchart audit` names an artifact's own.
  version-undefined:
    cause: The <1> that was loaded is older than the one that its user was linked with.
    remedy: Keep the older one off LD_LIBRARY_PATH, or update it.
  wrapper-not-loaded:
    cause: >-
      Julia could not open <1>. By its bare name it is found only after the JLL has loaded it, and only if its SONAME
      has no version. A JLL with no build for this platform loads nothing.
    remedy: >-
      Run `using Torch_jll; Torch_jll.is_available()`. If that is true, run `torchart audit` on Torch_jll.artifact_dir.
  wrong-machine-type:
    cause: The library was built for another kind of processor.
    remedy: Use the artifact for this machine's triple.
  wrong-system:
    cause: The library was built for another operating system.
    remedy: Use the libtorch for this system. Its libraries end in .so on Linux, .dylib on macOS and .dll on Windows.
