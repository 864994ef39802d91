# What torchart knows of CUDA that it cannot read from the libraries. Names are regular expressions.
format: 1

# NVIDIA's own libraries, which may be passed on only unchanged.
# Each is one of these stems, with lib before it and a hash or a version after it, or as a DLL.
nvidia: [cuda, cudart, cudadebugger, cudla, 'cublas(Lt|Mp)?', 'cudnn(_\w+)?', cudss, 'cufft(w|Mp)?', 'cufile(_rdma)?', 'cuinj(64)?', cupti,
  curand, 'cusolver(Mg|Mp)?', 'cusparse(Lt)?', 'cutensor(Mg)?', nccl, 'npp(c|s|i[a-z]{1,3})', nvblas, nvcuda, nvcuvid, nvfatbin,
  'nvidia-[\w-]+', 'nvinfer(_\w+)?', nvJitLink, 'nvjpeg(2k)?', nvml, 'nvperf_(host|target)', 'nvrtc(-builtins)?(\.alt)?',
  'nvshmem_host', nvToolsExt, nvtx3interop, nvvm]
# The driver belongs to the machine, and a machine without a GPU has none.
driver: 'lib(cuda|nvidia-[\w-]+)\.so.*|nvcuda\.dll'

# Libraries that no needed list names. `opens` is looked for beside the library that opens it or,
# given a `package` to prefer, everywhere. <cuda> is the CUDA major version and <1> the first group of `by`.
opened_at_run_time:
  - {by: 'libtorch_cuda\.so', opens: 'libtorch_cuda_linalg\.so'}
  - {by: 'libc10_cuda\.so', opens: 'libnvrtc(-[0-9a-f]{8})?\.so\.<cuda>(\.\d)?', package: nvrtc}
  - {by: 'libnvrtc(-[0-9a-f]{8})?\.so.*', opens: 'libnvrtc-builtins(-[0-9a-f]{8})?\.so.*'}
  - {by: 'libcudnn\.so\.(\d+)', opens: 'libcudnn_\w+\.so\.<1>'}

# What a library cannot work without, though it loads. A part is given by the start of its name.
parts:
  'libcudnn\.so\.8': [libcudnn_ops_infer.so.8, libcudnn_ops_train.so.8, libcudnn_cnn_infer.so.8,
    libcudnn_cnn_train.so.8, libcudnn_adv_infer.so.8, libcudnn_adv_train.so.8]
  'libcudnn\.so\.9': [libcudnn_graph.so.9, libcudnn_ops.so.9, libcudnn_cnn.so.9, libcudnn_adv.so.9,
    libcudnn_heuristic.so.9, libcudnn_engines_precompiled.so.9, libcudnn_engines_runtime_compiled.so.9]
  'libnvrtc(-[0-9a-f]{8})?\.so.*': [libnvrtc-builtins]

# A library is in the package of its own name, as libcublas.so.13 is in cublas, except for these.
packages: {cublaslt: cublas, cufftw: cufft, cusolvermg: cusolver, nvblas: cublas, nvperf: cupti, nvtoolsext: nvtx}

# Packages that keep their SONAMEs across major versions of CUDA, and whose PTX tells those apart.
# cuFFT and cuFile are not among them, as they carry PTX from older toolkits.
dated_by_ptx: [cudnn, curand, cusolver, cusparse, cusparselt, nccl, nvshmem]

# Packages whose wheels all hold the one CUDA Toolkit agreement, as the small wheel of cudart does.
under_toolkit_agreement: [cudart, cublas, cufft, cufile, cupti, curand, cusolver, cusparse, nvjitlink, nvrtc]

# The JLLs of CUDA.jl, and the packages in each today. A package finds a library in whichever has it.
jlls:
  CUDA_Runtime_jll: [cudart, cublas, cufft, cupti, curand, cusolver, cusparse]
  CUDA_Compiler_jll: [nvjitlink, nvrtc]
  CUDNN_jll: [cudnn]
# By CUDA release, the first CUDA_Runtime_jll with such a toolkit. It only saves Pkg from trying
# older ones: whether the toolkit fits is checked when the package loads.
first_runtime_jll: {"<12.3": "0.9", "==12.3": "0.10", "==12.4": "0.12", "==12.5": "0.14", ">=12.6,<12.8": "0.15", "==12.8": "0.16",
  ">=12.9,<13": "0.17", "==13.0": "0.19", "==13.1": "0.20", "==13.2": "0.21", ">=13.3": "0.23"}
# The oldest Julia on which today's CUDA_Driver_jll installs.
julia_of_jlls: "1.10"

# What --cuda-omit can leave out, and the functions of each. libtorch calls none of them as it loads.
optional:
  nccl: {title: NCCL, functions: 'p?nccl[A-Z]\w*'}
  nvshmem: {title: NVSHMEM, functions: 'nvshmem\w+'}
  cufile: {title: cuFile, functions: 'cuFile\w+'}
  cusparselt: {title: cuSPARSELt, functions: 'cusparseLt\w+'}
# Functions that destructors call, where an exception would abort. They have nothing to release.
releasing: '(?i).*(destroy|free|finalize|abort|deregister|close|GroupEnd).*'

# The wheels that hold the headers, by CUDA release. CUDA 10 has none, and builds with those of 11.
headers:
  ">=13":
    cuda_runtime_api.h: nvidia-cuda-runtime=={major}.{minor}.*
    crt/host_config.h: nvidia-cuda-crt=={major}.{minor}.*
  ">=11.7,<13":
    cuda_runtime_api.h: nvidia-cuda-runtime-cu{major}=={major}.{minor}.*
    crt/host_config.h: nvidia-cuda-nvcc-cu{major}=={major}.{minor}.*
  "<11.7":
    cuda_runtime_api.h: nvidia-cuda-runtime-cu11==11.7.*
    crt/host_config.h: nvidia-cuda-nvcc-cu11==11.7.*

# The GPU code in PyTorch's builds for Linux, by CUDA release: what every libtorch of that
# variant has. `install` goes by it before the download, and by the library itself afterwards.
usual_code_x86_64:
  "<11": "3.7;5.0;6.0;7.0"
  ">=11,<11.8": "3.7;5.0;6.0;7.0;7.5;8.0"
  "==11.8": "3.7;5.0;6.0;7.0;7.5;8.0;9.0"
  ">=12,<12.8": "5.0;6.0;7.0;7.5;8.0;9.0"
  ">=12.8": "7.5;8.0;9.0;10.0;12.0"
usual_code_aarch64:
  "<12.8": "8.0;9.0"
  ">=12.8,<13": "8.0;9.0;10.0;12.0"
  ">=13": "8.0;9.0;10.0;11.0;12.0"

# By compute capability: the first and the last nvcc that know it, and those that deprecate it.
nvcc:
  30: {last: "10.2"}
  32: {last: "10.2"}
  35: {deprecated: [">=10.2"], last: "11.8"}
  37: {deprecated: [">=10.2"], last: "11.8"}
  50: {deprecated: [">=10.2,<12", ">=12.8"], last: "12.9"}
  52: &maxwell {deprecated: [">=12.8"], last: "12.9"}
  53: *maxwell
  60: &pascal {first: "8.0", deprecated: [">=12.8"], last: "12.9"}
  61: *pascal
  62: *pascal
  70: {first: "9.0", deprecated: [">=12.8"], last: "12.9"}
  72: {first: "9.2", deprecated: [">=12.8"], last: "12.9"}
  75: {first: "10.0"}
  80: {first: "11.0"}
  86: {first: "11.1"}
  87: {first: "11.4"}
  88: {first: "13.0"}
  89: {first: "11.8"}
  90: {first: "11.8"}
  100: {first: "12.8"}
  101: {first: "12.8", last: "12.9"}
  103: {first: "12.9"}
  107: {first: "13.4"}
  110: {first: "13.0"}
  120: {first: "12.8"}
  121: {first: "12.9"}
