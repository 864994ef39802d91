# How `doctor` recognises the causes of causes.yaml. A line belongs to the first rule that fits it.
#
#   causes         the likeliest cause, and then any others that the log cannot rule out
#   decide         how the user can tell which it is
#   matches        regular expressions for one line; <1> in a text is the first group that matched
#   symbol         one for a missing symbol, demangled; `stage` (link or load) and `user` narrow it
#   if_log         one that the whole log has to match; `unless_log` is the opposite
#   unless_symbol  one that no missing symbol of the log may match
#   explains       causes of later rules that are only consequences of this one
#   in_warnings    it counts in a warning too, even if something else in the log has failed
#   own_words      only libtorch or CUDA says this, so the log need not show <ours> besides
#   last_resort    it counts only if no earlier rule did
format: 2

# Pieces of the expressions below, in which they stand as <name>.
patterns:
  # What shows that libtorch, one of our packages or CUDA is involved.
  ours: '(?i:(?<![a-z])(?:-l|lib|py)?(?:torch(?:art|audio|capi|codec|config|error|script|vision|streamreader)?|c10d?|caffe2|doeye|cuda|cudart|cublas(?:lt)?|cudnn|cufft|cupti|curand|cusolver|cusparse(?:lt)?|nccl|nvcc|nvidia|nvjitlink|nvrtc|nvshmem|nvtoolsext)(?![a-z]))|\bcuda[A-Z]|\bATen\b|(?<![\w:])(?:at|aten)::\w|N\d*(?:3c10|2at|5torch)\d'
  # An error in a file that is not one of libtorch's headers.
  own_error: '^(?!\S*include/(?:ATen|c10|torch)/).*error.*'
  file: '(?<![\w.+-])[\w.+-]+'
  of_torch: '^(?:[^(<\n]*[ *&])?(?:c10|c10d|at|torch|caffe2)::'
  cxx11: '__cxx11|abi:cxx11'
  cxx03: 'std::(?:w?string\b|basic_string<|o?stringstream|basic_o?stringstream<)'
  not_found: ': cannot open shared|,? needed by .*not found| => not found|: No such file or directory \(needed'
  library: 'lib[\w.+-]+?\.so(?:\.\d+)*'
  # A command line that has libtorch's two main libraries on it.
  links_torch: '^(?=.*\s-o\s)(?=.*(?:-lc10\b|libc10\.))(?=.*(?:-ltorch_cpu|libtorch_cpu\.))'
  native: '(?i:torch|cmake|ninja|\bg?cc|g\+\+|clang|\bld\b|julia|artifacts[/\\.]|install (?:artifact )?''|\.(?:so|o|s|dll|dylib|cpp)\b)'
  no_operator: '(?:Unknown builtin op:|Could not find schema for|No such operator|has no operator|\boperator(?= \S+ does not exist)) '
  on_macos: 'for architecture (?:arm64|x86_64)|\.dylib'

# Which of libtorch's libraries has a symbol.
owners:
  - {symbol: '^[^(<]*\bc10::cuda::', library: libc10_cuda}
  - {symbol: '^[^(<]*\b(?:at::cuda|torch::cuda::nccl)::', library: libtorch_cuda}
  - {symbol: '^[^(<]*\bc10::(?:IValue|ivalue|Dispatcher|\w*Type(?:Factory)?\b|Symbol|impl::Operator)', library: libtorch_cpu}
  - {symbol: '^[^(<]*\b(?:c10|caffe2)::', library: libc10}
  - {symbol: '<of_torch>', library: libtorch_cpu}

rules:
  # The wrong file for the machine. Every symbol is then missing too.
  - causes: [wrong-system]
    matches:
      - 'ignoring file .*(?:unknown-unsupported file format|0x7F 0x45 0x4C 0x46|0x4D 0x5A|unknown file type)'
      - 'ld: unknown file type in .*\.(?:so[.\d]*|dll|lib|dylib)\b'
      - '(?:building for|built for) .?(?:macOS|iOS)\S*,? but linking in .*built for .?(?:iOS|macOS|tvOS)'
      - '\.(?:dylib|dll): (?:file (?:format )?not recognized|invalid ELF header)'
      - '\.(?:so[.\d]*|dylib)\W+fatal error LNK1107'
    in_warnings: true
    explains: &symbols [library-not-linked, libtorch-mismatch, abi-cxx11-missing, abi-cxx03-missing, symbol-undefined, cxx-library-mismatch]
  - causes: [wrong-machine-type]
    matches:
      - 'wrong ELF class'
      - '(?:mach-o|\.dylib|\.so\b).*(?:incompatible|wrong) architecture'
      - 'ignoring file .*(?:built for|found architecture|required architecture)'
      - '(?i:\.(?:dll|pyd)|DLL load|load (?:DLL|library)).*not a valid Win32 application'
      - 'not a valid Win32 application.*\.(?:dll|pyd)'
      - 'LNK(?:1112|4272)'
      - 'error adding symbols: [Ff]ile in wrong format'
      - '\.so[.\d]* is incompatible with (?:elf|aarch64)'
    in_warnings: true
    explains: *symbols
  - causes: [dll-not-executable]
    matches: ['^Access is denied', '\.dll.*(?:Access is denied|WinError 5\b)', 'WinError 5\b.*\.dll']
    if_log: '(?i:could not load library|error loading|unable to load DLL|LoadLibrary)'
    explains: [wrapper-not-loaded]
  - causes: [wrong-machine-type]
    matches: ['^%1 is not a valid Win32 application']
    if_log: 'could not load library'
  - causes: [wrong-machine-type]
    matches: ['skipping incompatible \S+ when searching for -l']
    if_log: 'cannot find -l'
    explains: [library-not-found-by-linker]
  - causes: [glibc-on-musl]
    matches:
      - 'Error loading shared library (?:ld-linux|libresolv\.so\.2)'
      - 'Error relocating \S+: (?:backtrace\w*|__\w+_chk|gnu_get_libc_\w+|__register_atfork|mallinfo2?|__\w+_finite|__strto\w+|__libc_\w+|pthread_\w+_np|[gms]\w+context): symbol not found'
    explains: [library-missing, symbol-undefined, libtorch-mismatch]
  - causes: [musl-on-glibc]
    matches: ['(libc\.musl-\w+\.so\.1)<not_found>']
  - causes: [macos-too-old]
    matches: ['(?:which was )?built for (?:Mac OS X|macOS) ([\d.]*\d)(?:\)| which is newer)', 'load command 0x8\w+ is unknown']
    if_log: 'dlopen|dyld|[Ss]ymbol not found|could not load'
    explains: *symbols
  - causes: [signature-refused]
    matches: ['code signature.*(?:not valid|invalid)', 'library load disallowed by system policy', '\.dylib.*(?:developer cannot be verified|missing code signature)']
    explains: [library-missing]
  - causes: [not-a-library]
    matches:
      - '(<file>): (?:invalid ELF header|file too short|only ET_DYN and ET_EXEC|cannot dynamically load)'
      - '(<file>\.(?:so[.\d]*|dylib)): file (?:format )?not recognized'
      - '(<file>\.dylib)\W+(?:slice is )?not (?:a |valid )+mach-o file'
  - causes: [segment-misaligned]
    matches: ['(<file>): ELF load command (?:address/offset not (?:properly |page-)aligned|alignment not page-aligned|past end of file)']
  - causes: [static-tls]
    matches: ['(<file>): cannot allocate memory in static TLS block', '(dlopen): cannot load any more object with static TLS']
  - causes: [executable-stack]
    matches: ['cannot enable executable stack', 'loaded library \S+ which might have disabled stack guard']
  - causes: [mapping-refused]
    matches: ['(<file>): failed to map segment from shared object']
  - causes: [instruction-unknown]
    matches: ['(?i:illegal.instruction)|\bSIGILL\b|0x[cC]000001[dD]']

  # Versions of the system's libraries.
  - causes: [glibcxx-too-old]
    matches: ['version .((?:GLIBCXX|CXXABI)_[\d.]+). not found']
    symbol: '@((?:GLIBCXX|CXXABI)_[\d.]+)$'
  - causes: [glibc-too-old]
    matches: ['version .(GLIBC_(?!PRIVATE)[\w.]+). not found']
    symbol: '@(GLIBC_[\d.]+)$'
    unless_log: 'DSO missing'
  - causes: [openmp-too-old]
    matches: ['version .(G?OMP_[\d.]+). not found']
    symbol: '@(G?OMP_[\d.]+)$'
    unless_log: 'DSO missing'
  - causes: [two-openmp-runtimes]
    matches: ['OMP: Error #15', 'MKL_THREADING_LAYER=INTEL is incompatible with']
  - causes: [mkl-too-new]
    symbol: '^iJIT_'
  - causes: [mkl-kernels-missing]
    matches: ['(?:MKL|oneMKL) FATAL ERROR: Cannot load', 'INTEL (?:one)?MKL ERROR: .*(?:cannot open shared|could not be found)']
  - causes: [mkl-mixed]
    symbol: '^mkl_'
    stage: load
  - causes: [openmp-missing]
    matches: ['(lib(?:gomp|i?omp5?)[\w-]*\.so[.\d]*)<not_found>', 'Library not loaded: .*(libi?omp5?\.dylib)']
  - causes: [openmp-missing]
    symbol: '^((?:omp|GOMP|__kmpc)_\w+)'

  # NVIDIA's libraries.
  - causes: [nvidia-mismatch]
    matches:
      - '(lib(?:cu(?!rl|ps)|nv|nccl)\w+)\.so[.\d]*: version .\S+ not found'
      - '(cuDNN) version incompatibility'
      - '(CUDNN)_STATUS_(?:SUBLIBRARY_)?VERSION_MISMATCH'
    symbol: '^_*(nccl(?=[A-Z])|nvJitLink|nvshmem|cublasLt|cublas|cudnn|cusparseLt|cusparse|cusolver|cufft|cupti|cuda(?=[A-Z]))'
    stage: load
    decide: '`LD_DEBUG=libs` before the command shows which file was loaded.'
    explains: [cudnn-missing]
  - causes: [nvidia-mismatch]
    symbol: '@(lib(?:cu|nv)\w+)\.so'
    unless_log: 'needed by .*not found|DSO missing'
  - causes: [driver-missing]
    matches: ['lib(?:cuda|nvidia-ml)\.so[.\d]*<not_found>', 'Found no NVIDIA driver', 'cannot find -lcuda\b']
    unless_log: &names_a_device 'torch\.device\("(?:cuda|cpu|mps)[^"]*"\).*\n\s*~+ <--- HERE'
  - causes: [driver-too-old]
    matches: ['CUDA driver version is insufficient', 'NVIDIA driver on your system is too old', 'PTX was compiled with an unsupported toolchain']
  - causes: [driver-mismatch]
    matches: ['Driver/library version mismatch', 'unsupported display driver / cuda driver combination']
    if_log: '<native>|CUDA'
  - causes: [nvrtc-builtins-missing]
    matches: ['failed to open (?:lib)?nvrtc-builtins', 'nvrtc-builtins\S* (?:cannot open|=> not found)']
  - causes: [cudnn-missing]
    matches:
      - '(libcudnn\w*\.so[.\d]*)<not_found>'
      - 'Unable to load any of \{?(libcudnn\w*\.so)'
      - 'Could not (?:load library|locate) ((?:lib)?cudnn\w*\.(?:dll|so[.\d]*\d))(?!.*Error: (?!(?:lib)?cudnn))'
  - causes: [nvtoolsext-missing]
    matches: ['(?i:nvToolsExt.*(?:not found|cannot open|no such file|missing|not defined))', '(?i:(?:find|missing|links to:?|needs).*nvToolsExt)', '^CUDA::nvToolsExt$']
  - causes: [cuda-library-missing]
    matches: ['(lib(?:cublas|cudart|cufft|curand|cusolver|cusparse|cupti|cufile|nccl|nvrtc|nvJitLink|nvshmem)[\w-]*\.so[.\d]*)<not_found>']
  - causes: [no-kernel-image]
    own_words: true
    matches: ['no kernel image is available', 'cudaErrorNoKernelImageForDevice', 'CUDA capability sm_\d+ is not compatible with the current PyTorch']
  - causes: [cudnn-dropped-gpu, nvidia-mismatch]
    own_words: true
    matches: ['CUDNN_STATUS_(?:EXECUTION_FAILED|ARCH_MISMATCH|NOT_SUPPORTED_ARCH_MISMATCH)', 'unable to find an engine to execute this computation']
    unless_log: '(?i:out of memory)|device-side assert'
    decide: '`torchart doctor` shows the GPU''s compute capability. cuDNN 9.11 and later need 7.5.'
  - causes: [cudnn-dropped-gpu]
    matches: ['cuDNN [\d.]+ does not run on compute capability', 'cuDNN version \d+ is not compatible with devices with SM']
  - causes: [toolkit-does-not-fit]
    matches: ['has chosen (CUDA [\d.]+), whose libraries do not fit']
  - causes: [gpu-out-of-memory]
    matches: ['(?:CUDA|MPS backend) out of memory', 'CUDA error: out of memory', 'CU(?:BLAS|DNN)_STATUS_ALLOC_FAILED']
  - causes: [mps-no-float64]
    own_words: true
    matches: ["MPS framework doesn't support float64"]
  - causes: [mps-operator-missing]
    own_words: true
    matches: ["operator '(\\S+)' is not currently implemented for the MPS device"]
  - causes: [device-in-model-code]
    own_words: true
    matches: ["with arguments from the 'CUDA' backend", 'Found no NVIDIA driver', 'not linked with support for cuda', 'to be on the same device']
    if_log: *names_a_device
  - causes: [device-in-model-code]
    own_words: true
    matches: ["the model's code names the device"]
  - causes: [tensors-on-two-devices]
    own_words: true
    matches: ['Expected all tensors to be on the same device']
  - causes: [cpu-build]
    matches: ['Torch not compiled with CUDA enabled', 'this is a CPU build']
  - causes: [cpu-build, cuda-not-linked]
    matches:
      - "with arguments from the 'CUDA' backend(?!.*available for these backends: \\[[^\\]]*\\bCUDA\\b)"
      - 'PyTorch is not linked with support for cuda'
      - '(?:Cannot|without) .*ATen_cuda library'
    unless_log: "Could not run '(?!aten::empty)"
    decide: '`torchart archs` on libtorch''s folder finds no GPU code in a CPU build.'

  # Models.
  - causes: [operator-of-other-release]
    own_words: true
    matches: ['<no_operator>((?:aten|prims?|quantized)::\w+)']
  - causes: [experts-in-python]
    own_words: true
    matches: ['<no_operator>(transformers::grouped_mm\w*)']
  - causes: [quantization-in-python]
    own_words: true
    matches: ['<no_operator>(quantized_decomposed::\w+)']
  - causes: [operator-missing]
    own_words: true
    matches: ['<no_operator>(\w+::\w+)']
  - causes: [class-missing]
    matches:
      - 'Unknown type name .__torch__\.torch\.classes\.([\w.]+)'
      - "Tried to instantiate class '([\\w.]+)', but it does not exist"
      - 'the model needs the C\+\+ class (\w+\.\w+)'
    own_words: true
  - causes: [no-quantized-engine]
    own_words: true
    matches: ["Didn't find engine for operation quantized::", '\bNoQEngine\b', 'quantized engine \w+ is not supported', 'Unknown qengine']
  - causes: [optimized-for-inference]
    own_words: true
    matches: ["required keyword attribute 'value' is undefined", 'prim::ConstantMKLDNNTensor']
  - causes: [derivative-missing]
    own_words: true
    matches: ['(\w+::\w+): an autograd kernel was not registered', 'gradients cannot flow through (\w+::\w+)']
  - causes: [model-of-other-kind]
    matches: ['PytorchStreamReader failed locating file constants\.pkl']
  - causes: [model-file-damaged]
    matches: ['PytorchStreamReader failed reading zip archive', 'Error while deserializing header']
  - causes: [model-too-new]
    own_words: true
    matches: ['Attempted to read a PyTorch file with version \d+, but the maximum']
  - causes: [package-input-refused]
    own_words: true
    matches: ['dim value is too (?:small|large) at', 'unmatched (?:dim value|dtype|stride value) at']
  - causes: [input-not-contiguous]
    own_words: true
    matches: ['view size is not compatible with input tensor']

  # Two copies of libtorch.
  - causes: [two-libtorchs]
    matches:
      - 'Only a single TORCH_LIBRARY can be used to register the namespace (?:aten|prim|c10d?|quantized|_\w+|profiler)\b'
      - 'Key already registered with the same priority'
      - 'Tried to register multiple backend fallbacks for the same dispatch key'
      - 'Tried to register an operator \((?:aten|prim)::.*multiple times'
      - 'Type .* registered twice|Duplicate registration.*(?:aten|c10)'
      - 'Class \w+ is implemented in both .*libtorch.* and .*libtorch'
    decide: '`LD_DEBUG=libs` before the command shows each libc10 that is loaded.'
  - causes: [operators-twice]
    own_words: true
    matches:
      - 'Only a single TORCH_LIBRARY can be used to register the namespace (\w+)'
      - 'Tried to register an operator \((\w+)::.*multiple times'
      - 'Custom class with name __torch__\.torch\.classes\.(\w+)\S* is already registered'
  - causes: [two-libtorchs]
    symbol: '<of_torch>'
    user: '^lib(?:torch(?:_cpu|_cuda\w*|_python)?|c10_cuda|shm)\.'
    unless_log: 'needed by .*not found'
    decide: '`ldd` on <user> shows which libc10 and libtorch_cpu it gets.'

  # Missing symbols. A linker names all of them, so what they have in common tells much.
  - causes: [element-type-unknown]
    symbol: '\bat::Tensor(?:Base)?::(?:\w*data_ptr|item)<((?:const )?(?:(?:unsigned )?long long|char|long double|wchar_t|void)(?: const)?)[,>]'
    unless_log: &has_short_long '<on_macos>|LNK\d'
  - causes: [element-type-unknown]
    symbol: '\bat::Tensor(?:Base)?::(?:\w*data_ptr|item)<((?:const )?(?:(?:unsigned )?long|char|long double|wchar_t|void)(?: const)?)[,>]'
    if_log: *has_short_long
  - causes: [library-not-linked]
    symbol: '^'
    stage: link
    if_log: 'DSO missing from command line'
  - causes: [cxx-library-mismatch, library-not-linked]
    symbol: '<of_torch>.*(?:<cxx11>|<cxx03>|std::(?!__1|nullptr_t|optional|byte)\w)'
    if_log: '<on_macos>'
    unless_symbol: 'std::__1'
    decide: '`c++ --version` shows whether the compiler is GCC.'
    explains: *symbols
  - causes: [library-missing]
    matches: ['warning: (\S+), needed by .*not found']
    if_log: 'undefined reference'
    in_warnings: true
    explains: *symbols
  - causes: [abi-cxx03-missing]
    symbol: '<of_torch>.*<cxx03>'
    stage: link
    unless_symbol: &one_has_no_string '<of_torch>(?!.*(?:<cxx11>|<cxx03>))'
    if_log: '<links_torch>'
  - causes: [abi-cxx11-missing, libtorch-mismatch]
    symbol: '<of_torch>.*<cxx11>'
    stage: link
    unless_symbol: *one_has_no_string
    if_log: '<links_torch>'
    decide: &look_for_symbol >-
      `torchart fetch --libtorch PATH` prints that libtorch's release and, in the triple, its string ABI.
      `nm -DC` on <owner> shows whether it has <symbol>.
  - causes: [abi-cxx03-missing, library-not-linked]
    symbol: '<of_torch>.*<cxx03>'
    stage: link
    unless_symbol: *one_has_no_string
    unless_log: 'LNK\d'
    decide: *look_for_symbol
  - causes: [library-not-linked, abi-cxx11-missing, libtorch-mismatch]
    symbol: '<of_torch>.*<cxx11>'
    stage: link
    unless_symbol: *one_has_no_string
    decide: *look_for_symbol
  - causes: [libtorch-mismatch]
    symbol: '<of_torch>'
    stage: link
    if_log: '<links_torch>'
    unless_symbol: '^[^(<]*::cuda::'
  - causes: [library-not-linked, libtorch-mismatch]
    symbol: '<of_torch>'
    stage: link
    decide: *look_for_symbol
  - causes: [abi-cxx11-missing, libtorch-mismatch]
    symbol: '<of_torch>.*<cxx11>'
    decide: *look_for_symbol
  - causes: [abi-cxx03-missing, libtorch-mismatch]
    symbol: '<of_torch>.*<cxx03>'
    unless_log: 'entry point'
    decide: *look_for_symbol
  - causes: [libtorch-mismatch]
    symbol: '<of_torch>'
  - causes: [abi-other-library, library-not-linked]
    # Only code with the old ABI has these names, and few ask for it but for libtorch's sake.
    symbol: '^(?!std::)(?:[^(<\n]*[ *&])?\w+::.*<cxx03>'
    unless_log: 'LNK\d|<on_macos>'
    decide: '`nm -DC` on the library that should have <symbol> shows __cxx11 in its names if it has the new ABI.'

  # Configuring and compiling.
  - causes: [torch-config-not-found]
    matches: ['configuration file provided by "(?:Torch|Caffe2)"', 'By not providing "FindTorch\.cmake"']
  - causes: [cmake-file-absent]
    matches:
      - 'The imported target "([^"]+)" references the file'
      - 'Imported target "([^"]+)" includes non-existent path'
      - "ninja: error: '(\\S+\\.(?:so[.\\d]*|a|dylib|lib))', needed by .* missing and no known rule"
      - "No rule to make target .(/\\S+\\.(?:so[.\\d]*|a|dylib)).,"
  - causes: [headers-twice]
    matches: ['(?:^|[/\\])(?:torch|ATen|c10)[/\\][\w/\\]+\.h[:(].*error\b.*(?:redefinition|multiple definition of .enum|redeclared|C2084)']
    explains: [sources-for-other-release]
  - causes: [cudnn-not-found]
    matches: ['Could NOT find CUDNN', 'cudnn\w*\.h.{0,3} (?:No such file|file not found)']
  - causes: [cuda-not-found]
    matches: ['Could NOT find CUDA', 'uses CUDA but I cannot find', 'CUDA_TOOLKIT_ROOT_DIR not found', 'No CMAKE_CUDA_COMPILER could be found', 'cuda(?:_runtime\w*)?\.h.{0,3} (?:No such file|file not found)']
  - causes: [torch-headers-not-found]
    matches: ['error.*?\b((?:torch|ATen|c10)/[\w/]+\.h).{0,3} (?:No such file|file not found)']
  - causes: [library-not-found-by-linker]
    matches: ['(?:cannot find|library not found for|unable to find library) -l((?:torch|c10)\w*)', "LNK1(?:104|181): .*?\\b((?:torch|c10)\\w*)\\.lib", "ld: library '((?:torch|c10)\\w*)' not found"]
  - causes: [gpu-architecture-unsupported]
    matches: ['(?i:unsupported gpu architecture .?(\w+))', 'Unknown CUDA arch\w* \(?([\w.+]+)']
  - causes: [cxx-standard-too-old]
    matches:
      - 'C\+\+\d\d or later compatible compiler is required'
      - 'You need C\+\+\d\d to compile'
    explains: [sources-for-other-release]
  - causes: [cxx-standard-too-old]
    matches:
      - 'unrecognized command.line option .-std=(?:c|gnu)\+\+'
      - 'error: .*only available (?:with|from) .?(?:-std=|C\+\+\d\d)'
      - 'note: .std::\w+. is only available from C\+\+\d\d'
      - 'requires the language dialect "CXX\d+"'
    explains: [sources-for-other-release]
  - causes: [sources-for-other-release]
    matches:
      - '<own_error>\W(\w+)\W is not a member of \W(?:torch|at|c10)\b'
      - '<own_error>no member named \W(\w+)\W in (?:namespace )?\W(?:torch|at|c10)\b'
      - '<own_error>\W(?:torch|at|c10)::[\w:]+\W.{0,40} has no member named \W(\w+)'
    decide: '`torchart api diff OLD NEW` lists the operators that differ between two releases.'
  - causes: [msvc-settings-differ]
    matches: ["LNK2038: mismatch detected for '(RuntimeLibrary|_ITERATOR_DEBUG_LEVEL)'"]
  - causes: [compiler-out-of-memory]
    matches:
      - 'Killed signal terminated program'
      - 'internal compiler error: Killed'
      - 'unable to execute command: Killed'
      - 'virtual memory exhausted'
      - 'cc1plus: out of memory'
      - 'error C1060'
  - causes: [disk-full]
    matches: ['No space left on device', 'Disk quota exceeded']
    if_log: '<native>'
    explains: [artifact-not-downloaded]

  # Julia's artifacts.
  - causes: [tree-hash-mismatch, artifact-entry-wrong]
    matches: ['(?i:tree hash mismatch)', 'git object hash .* does not match']
    if_log: '(?i:artifact)|git-tree-sha1'
    decide: '`torchart verify` checks each entry against its tarball. If that passes, the file system is at fault.'
    explains: [artifact-not-downloaded]
  - causes: [artifact-entry-wrong]
    matches: ['Hash Mismatch!']
    if_log: 'Expected sha256'
    explains: [artifact-not-downloaded]
  - causes: [artifact-not-in-app, artifact-not-downloaded]
    matches: ['Artifact "(\w+)" was not (?:found|installed)']
    if_log: 'share[/\\]+julia[/\\]+artifacts|no exception handler available'
    decide: 'A compiled app has its artifacts in its own share/julia/artifacts.'
  - causes: [artifact-not-downloaded]
    matches: ["Unable to automatically (?:download/)?install (?:artifact )?'(\\w+)'", 'Artifact "(\w+)" was not (?:found|installed)']
  - causes: [no-build-for-platform]
    matches: ["Cannot locate artifact '\\w+' for "]
  - causes: [no-build-for-platform, jll-too-old]
    matches: ['UndefVarError: `?(lib(?:torch\w*|doeye_caml))`? not defined']
    decide: 'In Julia, `Torch_jll.is_available()` is false if there is no build.'

  # What a loader says when it knows no more.
  - causes: [libtorch-mismatch, older-dll-loaded]
    matches: ['specified procedure could not be found', 'WinError 127|0x8007007F']
    if_log: '(?i:torch|c10|doeye)'
    decide: &audit_folder '`torchart audit` on the folder of the DLLs names each DLL and symbol that is missing.'
  - causes: [older-dll-loaded]
    matches: ['specified procedure could not be found', 'WinError 127|0x8007007F']
    decide: *audit_folder
  - causes: [dll-missing]
    matches:
      - '(?:WinError 126|module could not be found|Could not find module).*?(<file>\.(?:dll|pyd))'
      - '(<file>\.dll).*(?:module could not be found|find dependent libraries)'
      - "Unable to load DLL '([^']+)'.*module could not be found"
      - 'DLL load failed while importing (\w+): The specified module'
      - 'because (<file>\.dll) was not found'
    decide: *audit_folder
  - causes: [older-dll-loaded]
    matches: ['WinError 1114|DLL\) initialization routine failed']
    decide: '`where msvcp140.dll` shows whether a program has brought an old one.'
  - causes: [library-missing]
    matches:
      - '(?!lib(?:doeye_caml|torch_c_api)\.)(<file>\.so[.\d]*)<not_found>'
      - 'Library not loaded: \W?([^\s''"]+)'
  # Packagers' words for it: dpkg, rpm, Nix, auditwheel, conda-build, linuxdeploy, PyInstaller and BinaryBuilder.
  - causes: [library-missing]
    matches:
      - 'cannot find library (<library>) needed by'
      - '(?:nothing provides|Requires:) (<library>)\('
      - '(<library>)\(\S*\) is needed by'
      - 'could not satisfy dependency (<library>)'
      - 'required library "(<library>)" could not be located'
      - '\$RPATH/(<library>) not found'
      - '(?i:could not (?:find|resolve) (?:dependency|file|runtime dependency):?|library not found: could not resolve) \W?(<library>)'
      - 'Linked library (<library>) could not be resolved'
    in_warnings: true
  - causes: [version-undefined]
    matches: ['(<file>): version .\S+ not found \(required by']
  - causes: [wrapper-not-loaded]
    last_resort: true
    matches: ['could not load library "(lib(?:doeye_caml|torch_c_api))(?:\.\w+)?"']
  - causes: [dll-missing]
    last_resort: true
    matches: ['could not load library ".*?(<file>)"']
    if_log: 'module could not be found'
    decide: *audit_folder
  - causes: [library-missing]
    last_resort: true
    matches: ['(<file>\.so[.\d]*)<not_found>']
  - causes: [symbol-undefined]
    last_resort: true
    symbol: '^'
    stage: load
