# What Yggdrasil offers a recipe.
format: 1

# By C++ standard: the GCC to ask for, and a Julia whose libstdc++ suits it. Julia 1.6 allows GCC 10 at most.
compilers:
  11: {gcc: 7, julia: "1.6"}
  14: {gcc: 8, julia: "1.6"}
  17: {gcc: 9, julia: "1.6"}
  20: {gcc: 11, julia: "1.10"}

toolkits: ["10.2", "11.4", "11.5", "11.6", "11.7", "11.8", "12.0", "12.1", "12.2", "12.3", "12.4", "12.5", "12.6",
  "12.8", "12.9", "13.0", "13.1", "13.2", "13.3"]

# The JLLs that hold NVIDIA's libraries. CUDA.required_dependencies brings the first.
jlls:
  CUDA_Runtime_jll: 'lib(cudart|cublas|cublasLt|cufft|curand|cusolver|cusparse|cupti)\.so.*'
  CUDA_Compiler_jll: 'lib(nvrtc|nvrtc-builtins|nvJitLink)\.so.*'
  CUDNN_jll: 'libcudnn(_\w+)?\.so.*'
  NCCL_jll: 'libnccl\.so.*'
