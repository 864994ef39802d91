# Failures that need a GPU, an older system or another one, made up in the form in which tools
# report them. Each key is the diagnosis: the likeliest cause, and then its alternatives.
abi-other-library library-not-linked:
  - "-- Found Torch: /a/libtorch.so\nmain.cpp:(.text+0x4e): undefined reference to `cv::imread(std::string const&, int)'"
artifact-entry-wrong:
  - "Failure artifact: Torch\nError: Hash Mismatch!\n  Expected sha256:   0f1e\n  Calculated sha256: 9a8b"
artifact-not-downloaded:
  - "ERROR: Unable to automatically download/install artifact 'Torch' from sources listed in '/p/Artifacts.toml'."
  - 'ERROR: InitError: Artifact "Torch" was not found by looking in the path "~/.julia/artifacts/12ab"'
cpu-build:
  - "AssertionError: Torch not compiled with CUDA enabled"
cpu-build cuda-not-linked:
  - "Could not run 'aten::empty_strided' with arguments from the 'CUDA' backend. This could be because"
  - "  what():  PyTorch is not linked with support for cuda devices"
cuda-not-found:
  - "Your installed Caffe2 version uses CUDA but I cannot find the CUDA"
  - "c10/cuda/CUDAStream.h:3:10: fatal error: cuda_runtime_api.h: No such file or directory"
cudnn-missing:
  - "Unable to load any of {libcudnn_ops.so.9.1.0, libcudnn_ops.so.9}"
  - "Could not locate cudnn_graph64_9.dll. Please make sure it is in your library path!"
cxx-library-mismatch library-not-linked:
  - |
    Undefined symbols for architecture arm64:
      "torch::jit::load(std::__cxx11::basic_string<char> const&)", referenced from:
          _main in app.o
cxx-standard-too-old:
  - "error: #error C++17 or later compatible compiler is required to use ATen."
disk-full:
  - "torch_api.cpp:9:1: fatal error: error writing to /tmp/cc.s: No space left on device"
dll-missing:
  - 'OSError: [WinError 126] The specified module could not be found. Error loading "D:\app\torch\lib\shm.dll" or one of its dependencies.'
  - "ERROR: could not load library \"D:\\a\\bin\\libtorch_c_api.dll\"\nThe specified module could not be found."
driver-mismatch:
  - "CUDA error 803: system has unsupported display driver / cuda driver combination"
driver-too-old:
  - "CUDA driver version is insufficient for CUDA runtime version"
executable-stack:
  - "libtorch_cpu.so: cannot enable executable stack as shared object requires"
glibc-on-musl:
  - "Error relocating /app/lib/libc10.so: backtrace_symbols: symbol not found"
  - "Error loading shared library ld-linux-aarch64.so.1: No such file or directory (needed by /app/libc10.so)"
glibc-too-old:
  - "ld: lib/libtorch_cpu.so: undefined reference to `log2f@GLIBC_2.27'"
library-missing:
  - "dpkg-shlibdeps: error: cannot find library libfoo.so.3 needed by debian/a/usr/lib/libtorch_cpu.so (ELF format: 'elf64-x86-64')"
  - " - nothing provides libnccl.so.2()(64bit) needed by demo-1.0-1.x86_64"
  - "error: auto-patchelf could not satisfy dependency libcupti.so.13 wanted by /nix/store/ab-demo/lib/libtorch_cpu.so"
  - 'ValueError: Cannot repair wheel, because required library "libtorch_cpu.so" could not be located'
  - "ERROR: Could not find dependency: libc10.so"
  - |
    ERROR: could not load library "libtorch_c_api"
    libprotobuf.so.31: cannot open shared object file: No such file or directory
  - "dyld[311]: Library not loaded: @rpath/libtorch_cpu.dylib"
library-not-linked libtorch-mismatch:
  - 'app.obj : error LNK2019: unresolved external symbol "__declspec(dllimport) void __cdecl c10::warn(int)" (__imp_?warn@c10@@YAXH@Z) referenced in function main'
libtorch-mismatch:
  - "dlopen(/a/libw.dylib, 0x0002): Symbol not found: __ZN2at4_ops3add4callEv"
libtorch-mismatch older-dll-loaded:
  - 'OSError: [WinError 127] The specified procedure could not be found. Error loading "torch_cuda.dll"'
macos-too-old:
  - "dlopen(libc10.dylib): Symbol not found: __ZNSt3__14__fs10filesystem4pathE\n  Referenced from: libc10.dylib (which was built for Mac OS X 13.0)"
mapping-refused:
  - "OSError: libtorch_cuda.so: failed to map segment from shared object"
mkl-kernels-missing:
  - "Intel oneMKL FATAL ERROR: Cannot load /opt/libtorch/lib/libmkl_avx512.so.2 or libmkl_def.so.2."
mkl-mixed:
  - "app: symbol lookup error: /opt/libtorch/lib/libmkl_gnu_thread.so: undefined symbol: mkl_blas_dgemm_pack"
mkl-too-new:
  - "ImportError: lib/libtorch_cpu.so: undefined symbol: iJIT_IsProfilingActive"
msvc-settings-differ:
  - "c10.lib(c10.dll) : error LNK2038: mismatch detected for 'RuntimeLibrary': value 'MD_DynamicRelease' doesn't match value 'MDd_DynamicDebug'"
musl-on-glibc:
  - "could not load library \"libtorch_c_api\"\nlibc.musl-x86_64.so.1: cannot open shared object file: No such file or directory"
no-build-for-platform:
  - "ERROR: Cannot locate artifact 'Torch' for aarch64-apple-darwin in '/p/Artifacts.toml'"
no-build-for-platform jll-too-old:
  - "ERROR: UndefVarError: `libtorch_c_api` not defined in `Torch.Wrapper`"
no-kernel-image:
  - "CUDA error: no kernel image is available for execution on the device"
nvidia-mismatch:
  - "ImportError: lib/libcusparse.so.12: undefined symbol: __nvJitLinkAddData_12_1, version libnvJitLink.so.12"
  - "OSError: lib/libtorch_cuda.so: undefined symbol: ncclCommWindowRegister"
  - "RuntimeError: cuDNN version incompatibility: PyTorch was compiled against (9, 8, 0) but found runtime version (9, 1, 0)."
nvrtc-builtins-missing:
  - "nvrtc: error: failed to open libnvrtc-builtins.so.12.1."
nvtoolsext-missing:
  - "CMake Error at cuda.cmake:70 (message):\n  Failed to find nvToolsExt"
older-dll-loaded:
  - 'OSError: [WinError 1114] A dynamic link library (DLL) initialization routine failed. Error loading "c10.dll"'
openmp-missing:
  - "dyld[7]: Library not loaded: @rpath/libomp.dylib\n  Referenced from: /a/libtorch_cpu.dylib"
signature-refused:
  - "dlopen(libc10.dylib): code signature in <12AB> 'libc10.dylib' not valid for use in process"
tree-hash-mismatch artifact-entry-wrong:
  - "Failure artifact: Torch\nERROR: Tree Hash Mismatch!\n  Expected git-tree-sha1:   12ab\n  Calculated git-tree-sha1: 34cd"
two-libtorchs:
  - "what():  Only a single TORCH_LIBRARY can be used to register the namespace prim; please put all"
  - "what():  Key already registered with the same priority: C10"
  - "ImportError: lib/libtorch_python.so: undefined symbol: _ZN5torch3jit4fuseEv"
two-openmp-runtimes:
  - "julia> using Torch\nOMP: Error #15: Initializing libomp.dylib, but found libiomp5.dylib"
artifact-not-in-app artifact-not-downloaded:
  - 'InitError(mod=:Torch_jll, error=ErrorException("Artifact "Torch" was not found by looking in the path "/opt/Shop/share/julia/artifacts/ab".'
cudnn-dropped-gpu:
  - "Torch_jll takes its cpu build, as the loaded cuDNN 9.24 does not run on compute capability 6.1."
cudnn-dropped-gpu nvidia-mismatch:
  - "ERROR: TorchError: aten_conv2d: cuDNN error: CUDNN_STATUS_EXECUTION_FAILED"
derivative-missing:
  - "ERROR: TorchError: at_backward: gradients cannot flow through torchvision::roi_align, as its library"
device-in-model-code:
  - |
    mask = torch.zeros([n], dtype=6, device=torch.device("cuda:1"), pin_memory=False)
           ~~~~~~~~~~~ <--- HERE
    RuntimeError: Found no NVIDIA driver on your system.
  - |
    ids = torch.arange(n, device=torch.device("cpu"))
          ~~~~~~~~~~~~ <--- HERE
    RuntimeError: Expected all tensors to be on the same device, but found at least two devices
dll-not-executable:
  - "ERROR: InitError: could not load library \"D:\\depot\\artifacts\\ab\\bin\\c10.dll\"\nAccess is denied."
  - 'OSError: [WinError 5] Access is denied. Error loading "C:\\env\\torch\\lib\\shm.dll"'
gpu-out-of-memory:
  - "TorchError: aten_mm: CUDA out of memory. Tried to allocate 2.00 GiB."
input-not-contiguous:
  - "RuntimeError: view size is not compatible with input tensor's size and stride"
model-file-damaged:
  - "atm_load: PytorchStreamReader failed reading zip archive: failed finding central directory"
model-of-other-kind:
  - "what():  PytorchStreamReader failed locating file constants.pkl: file not found"
model-too-new:
  - "Attempted to read a PyTorch file with version 10, but the maximum supported version for reading is 6."
mps-no-float64:
  - "TypeError: Cannot convert a MPS Tensor to float64 dtype as the MPS framework doesn't support float64."
mps-operator-missing:
  - "NotImplementedError: The operator 'aten::linalg_eig' is not currently implemented for the MPS device."
package-input-refused:
  - "Error: input_handles[0]: dim value is too small at 0, expected it to be >= 2, but got: 1"
tensors-on-two-devices:
  - "TorchError: aten_mm: Expected all tensors to be on the same device, but got mat2 is on cpu"
toolkit-does-not-fit:
  - "ERROR: Torch_jll has no build to load: CUDA_Runtime_jll has chosen CUDA 12.9, whose libraries do not fit the cu130 build."
wrong-system:
  - |
    ld: warning: ignoring file libtorch/lib/libc10.so, building for macOS-arm64 but attempting to link with file built for unknown-unsupported file format ( 0x7F 0x45 0x4C 0x46 )
    Undefined symbols for architecture arm64:
      "at::empty()", referenced from:
  - "libtorch/lib/libtorch.dylib: file not recognized: file format not recognized"
operator-missing:
  - "Unknown builtin op: torchvision::roi_align.\nCould not find any similar ops to torchvision::roi_align."
  - "RuntimeError: operator torchvision::nms does not exist"
  - "RuntimeError: No such operator torchaudio::forced_align"
  - "ERROR: TorchError: m.pt2 cannot be run: this libtorch has no operator mine::scaled. It belongs to mine"
operator-of-other-release:
  - "Unknown builtin op: aten::scaled_dot_product_attention."
wrong-machine-type:
  - "dlopen(libc10.dylib): mach-o file, but is an incompatible architecture (have 'x86_64')"
  - "c10.lib : fatal error LNK1112: module machine type 'x64' conflicts with target machine type 'x86'"
class-missing:
  - "RuntimeError:\nUnknown type name '__torch__.torch.classes.mesh.Grid':"
  - "ERROR: TorchError: torchart_module_load: the model needs the C++ class mesh.Grid. Give"
cmake-file-absent:
  - "CMake Error at share/cmake/Caffe2/Caffe2Targets.cmake:9 (message):\n  The imported target \"torch_cpu\" references the file"
  - 'Imported target "torch" includes non-existent path'
  - "ninja: error: '/usr/local/cuda/lib64/libculibos.a', needed by 'app', missing and no known rule to make it"
element-type-unknown:
  - |
    Undefined symbols for architecture arm64:
      "long* at::TensorBase::data_ptr<long>() const", referenced from:
experts-in-python:
  - "TorchError: m.pt2 cannot be run: this libtorch has no operator transformers::grouped_mm_fallback."
headers-twice:
  - "/usr/include/c10/core/Device.h:31:16: error: redefinition of 'Device'"
  - 'C:\a\include\ATen\core\Tensor.h(20): error C2011: ''at::Foo'': ''class'' type redefinition'
instruction-unknown:
  - "Thread 1 received signal SIGILL, Illegal instruction.\n0x7f1 in init () from /a/libtorch_cpu.so"
no-quantized-engine:
  - "RuntimeError: Didn't find engine for operation quantized::linear_prepack NoQEngine"
  - "RuntimeError: quantized engine FBGEMM is not supported"
operators-twice:
  - "what():  Only a single TORCH_LIBRARY can be used to register the namespace mesh; please put all"
  - "what():  Tried to register an operator (mesh::cut(Tensor x) -> Tensor) with the same name and overload name multiple times."
optimized-for-inference:
  - "RuntimeError: required keyword attribute 'value' is undefined"
quantization-in-python:
  - "RuntimeError: No such operator quantized_decomposed::quantize_per_tensor"
# No diagnosis: they are not about native libraries, or what looks like a cause is not the failure.
"":
  - "ModuleNotFoundError: No module named 'torchvision'"
  - "grub-probe: error: no kernel image found in /boot"
  - "ERROR:  could not extend file \"base/5/2619\": No space left on device"
  - "fatal: git object hash 12ab does not match"
  - "ERROR: UndefVarError: `libfoo` not defined"
  - "npm ERR! Error: Cannot find module 'torch'"
  - "RuntimeError: mat1 and mat2 shapes cannot be multiplied (2x3 and 4x5)"
  - "Could not run 'torchvision::nms' with arguments from the 'CUDA' backend."
  - "a.cpp:(.text+0x9): undefined reference to `greet(std::__cxx11::basic_string<char>)'"
  - "-- Could NOT find CUDA (missing: CUDA_NVCC_EXECUTABLE)\n-- Configuring done\na.cpp:3:1: error: expected ';'"
  - "Warning: libcudart.so.12: cannot open shared object file; running on the CPU\nKeyError: 'label'"
  - "[ERROR] Could not find artifact com.example:stock:jar:1.1\n[ERROR] No space left on device"
  - "rm: cannot remove notes.txt\nAccess is denied."
  - "OMP: Error #15: Initializing libomp.dylib, but found libiomp5.dylib"
  - "ERROR: Unable to automatically download/install artifact 'GDAL' from sources listed in '/p/Artifacts.toml'."
  - "ImportError: DLL load failed while importing _ssl: The specified module could not be found."
