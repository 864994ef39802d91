# What Yggdrasil offers a recipe. A checkout knows its toolkits, SDKs and versions better.
format: 1

# The oldest GCC for each C++ standard.
compilers: {11: 7, 14: 8, 17: 9, 20: 11}
# The first Julia that brings the libstdc++ of a GCC, where that is later than 1.6.
julia_of_gcc: {11: "1.7"}

toolkits: ["10.2", "11.4", "11.5", "11.6", "11.7", "11.8", "12.0", "12.1", "12.2", "12.3", "12.4", "12.5", "12.6",
  "12.8", "12.9", "13.0", "13.1", "13.2", "13.3"]

# The macOS SDKs that platforms/macos_sdks.jl has, from the first whose libc++ will do.
macos_sdks: ["11.3", "12.3", "14.0", "14.5", "15.0"]
# Before it, libc++ lacks what std::optional and std::variant throw.
oldest_macos: "10.14"

# The frameworks of macOS that libtorch links, and that BinaryBuilder's auditor does not know.
unknown_frameworks: [MetalPerformanceShaders, MetalPerformanceShadersGraph]

# Other JLLs that hold a library of libtorch's. `soname` is theirs, where libtorch's may differ.
jlls:
  CompilerSupportLibraries_jll: {libraries: 'libgomp[-.].*', soname: libgomp.so.1, comes_with_julia: true}
  Zlib_jll: {libraries: 'libz\.so\.1', comes_with_julia: true}
  LLVMOpenMP_jll: {libraries: 'libomp\.dylib'}
  NCCL_jll: {libraries: 'libnccl[-.].*', bound: "2.30.7", oldest_cuda: 12}
  NVTX_jll: {libraries: 'libnvToolsExt[-.].*', bound: "3"}

# The platforms of the recipes that torchart did not write, which only BinaryBuilder could work out.
registered:
  TorchCAPI 0.2.0: >-
    x86_64-linux-gnu-cxx03-cuda+10.2 x86_64-linux-gnu-cxx11-cuda+10.2
    x86_64-linux-gnu-cxx03-cuda+11.3 x86_64-linux-gnu-cxx11-cuda+11.3
    aarch64-linux-gnu-cxx03 aarch64-linux-gnu-cxx11 i686-linux-gnu-cxx03 i686-linux-gnu-cxx11
    x86_64-apple-darwin aarch64-apple-darwin
  Torch 1.10.2: >-
    x86_64-linux-gnu-cxx03-cuda+none x86_64-linux-gnu-cxx11-cuda+none
    x86_64-linux-gnu-cxx03-cuda+10.2 x86_64-linux-gnu-cxx11-cuda+10.2
    x86_64-linux-gnu-cxx03-cuda+11.3 x86_64-linux-gnu-cxx11-cuda+11.3
    aarch64-linux-gnu-cxx03 aarch64-linux-gnu-cxx11 i686-linux-gnu-cxx03 i686-linux-gnu-cxx11
    x86_64-apple-darwin aarch64-apple-darwin

# Why torchart's recipes do not have a product that those had.
products:
  declarations_yaml: PyTorch's own builds do not hold that file, and include/ATen/RegistrationDeclarations.h has the schemas
