# The official libtorch releases, and where their files are.
format: 1
default_version: "2.13.0"
base_url: https://download.pytorch.org/libtorch
wheel_index: https://download.pytorch.org/whl/{variant}
license_url: https://raw.githubusercontent.com/pytorch/pytorch/v{version}/LICENSE

# One row per series, oldest first. Anything newer than the last row follows that row, with any variant.
#   patches  the patch releases that are known
#   cuda     the CUDA variants; every series has `cpu` too
#   cxx      the C++ standard, for archives that do not state it
#   pypi     the variant of the Linux x86_64 wheel that has no +variant in its version
#   python   a Python that the series has wheels for
series:
  "1.4":  {patches: [0],       cxx: 11, python: "3.7",  pypi: cu101, cuda: [cu92, cu100, cu101]}
  "1.5":  {patches: [0, 1],    cxx: 14, python: "3.8",  pypi: cu102, cuda: [cu92, cu101, cu102]}
  "1.6":  {patches: [0],       cxx: 14, python: "3.8",  pypi: cu102, cuda: [cu92, cu101, cu102]}
  "1.7":  {patches: [0, 1],    cxx: 14, python: "3.8",  pypi: cu102, cuda: [cu92, cu101, cu102, cu110]}
  "1.8":  {patches: [0, 1],    cxx: 14, python: "3.8",  pypi: cu102, cuda: [cu101, cu102, cu111]}
  "1.9":  {patches: [0, 1],    cxx: 14, python: "3.9",  pypi: cu102, cuda: [cu102, cu111]}
  "1.10": {patches: [0, 1, 2], cxx: 14, python: "3.9",  pypi: cu102, cuda: [cu102, cu111, cu113]}
  "1.11": {patches: [0],       cxx: 14, python: "3.9",  pypi: cu102, cuda: [cu102, cu113, cu115], linux_only: [cu102]}
  "1.12": {patches: [0, 1],    cxx: 14, python: "3.10", pypi: cu102, cuda: [cu102, cu113, cu116]}
  "1.13": {patches: [0, 1],    cxx: 14, python: "3.10", pypi: cu117, cuda: [cu116, cu117]}
  "2.0":  {patches: [0, 1],    cxx: 14, python: "3.11", pypi: cu117, cuda: [cu117, cu118]}
  "2.1":  {patches: [0, 1, 2], cxx: 17, python: "3.11", pypi: cu121, cuda: [cu118, cu121]}
  "2.2":  {patches: [0, 1, 2], cxx: 17, python: "3.11", pypi: cu121, cuda: [cu118, cu121]}
  "2.3":  {patches: [0, 1],    cxx: 17, python: "3.11", pypi: cu121, cuda: [cu118, cu121]}
  "2.4":  {patches: [0, 1],    cxx: 17, python: "3.11", pypi: cu121, cuda: [cu118, cu121, cu124]}
  "2.5":  {patches: [0, 1],    cxx: 17, python: "3.11", pypi: cu121, cuda: [cu118, cu121, cu124]}
  "2.6":  {patches: [0],       cxx: 17, python: "3.11", pypi: cu124, cuda: [cu118, cu124, cu126]}
  "2.7":  {patches: [0, 1],    cxx: 17, python: "3.11", pypi: cu126, cuda: [cu118, cu126, cu128]}
  "2.8":  {patches: [0],       cxx: 17, python: "3.11", pypi: cu128, cuda: [cu126, cu128, cu129]}
  "2.9":  {patches: [0, 1],    cxx: 17, python: "3.11", pypi: cu128, cuda: [cu126, cu128, cu129, cu130], linux_only: [cu129]}
  "2.10": {patches: [0],       cxx: 17, python: "3.11", pypi: cu128, cuda: [cu126, cu128, cu129, cu130], linux_only: [cu129]}
  "2.11": {patches: [0],       cxx: 17, python: "3.11", pypi: cu130, cuda: [cu126, cu128, cu129, cu130], linux_only: [cu129]}
  "2.12": {patches: [0, 1],    cxx: 17, python: "3.11", pypi: cu130, cuda: [cu126, cu130, cu132]}
  "2.13": {patches: [0],       cxx: 20, python: "3.11", pypi: cu130, cuda: [cu126, cu129, cu130, cu132], linux_only: [cu129]}
  "2.14": {patches: [0, 1],    cxx: 20, python: "3.11", pypi: cu130, cuda: [cu126, cu130, cu132]}
  "2.15": {patches: [0],       cxx: 20, python: "3.12", pypi: cu132, cuda: [cu132, cu134]}
  "2.16": {patches: [0],       cxx: 20, python: "3.12", pypi: cu132, cuda: [cu132]}

# A zip's URL is {base_url}/{variant}/{file}. {suffix} is %2B{variant}, except where `unsuffixed` says.
# Releases are given as version specifiers; "" means all. `pypi_is_cpu` gives the releases whose
# wheel with no +variant in its version is a CPU build. `shown` is how far torchart's tests take the platform.
# `old_abi_wheels` gives the releases whose wheels have the cxx03 string ABI, but for the builds in `new_abi_wheels`.
# `zips_need` is a library that the zips link, and that only later ones hold.
platforms:
  x86_64-linux-gnu-cxx11:
    shown: run
    zips:
      "<2.8": libtorch-cxx11-abi-shared-with-deps-{version}{suffix}.zip
      ">=2.8": libtorch-shared-with-deps-{version}{suffix}.zip
    unsuffixed: &linux_unsuffixed {cu101: "<1.5", cu102: ">=1.5,<=1.8.0"}
    wheel_tags: &linux_wheels [manylinux_2_28_x86_64, manylinux2014_x86_64, linux_x86_64]
    old_abi_wheels: "<2.7"
    new_abi_wheels: [2.6.0+cu126]
  x86_64-linux-gnu-cxx03:
    shown: run
    releases: "<2.7"
    zips:
      "": libtorch-shared-with-deps-{version}{suffix}.zip
    unsuffixed: *linux_unsuffixed
    wheel_tags: *linux_wheels
    old_abi_wheels: "<2.7"
    new_abi_wheels: [2.6.0+cu126]
  aarch64-linux-gnu-cxx11:
    shown: run under emulation
    releases: ">=1.8"
    wheel_tags: &arm_wheels [manylinux_2_28_aarch64, manylinux2014_aarch64, linux_aarch64]
    pypi_is_cpu: "<2.11"
    old_abi_wheels: "<2.6"
  aarch64-linux-gnu-cxx03:
    shown: run under emulation
    releases: ">=1.8,<2.6"
    wheel_tags: *arm_wheels
    pypi_is_cpu: "<2.11"
    old_abi_wheels: "<2.6"
  x86_64-apple-darwin:
    shown: checked statically
    releases: "<2.3"
    cuda: false
    zips:
      "<2.2": libtorch-macos-{version}.zip
      ">=2.2": libtorch-macos-x86_64-{version}.zip
    wheel_tags: [macosx_14_0_x86_64]
    pypi_is_cpu: ""
  aarch64-apple-darwin:
    shown: checked statically
    releases: ">=1.8"
    cuda: false
    zips:
      ">=2.2": libtorch-macos-arm64-{version}.zip
    zips_need: libomp.dylib
    wheel_tags: [macosx_26_0_arm64]
    pypi_is_cpu: ""
  x86_64-w64-mingw32:
    shown: run under emulation
    zips:
      "": libtorch-win-shared-with-deps-{version}{suffix}.zip
    unsuffixed: {cpu: "<1.6", cu92: "<1.6", cu100: "<1.6", cu101: "<1.6", cu102: "<=1.8.0"}
    wheel_tags: [win_amd64]
    pypi_is_cpu: ""

# Libraries that some official archives need but do not hold, and what will do instead.
gaps:
  'mkl_\w+\.\d+\.dll|libiomp5md\.dll': >-
    The Windows wheels of 2.3 leave MKL and OpenMP to the wheels mkl and intel-openmp, and its zips lack some of MKL's DLLs.
    Use --torch-version 2.4.1 or later, which need neither.
  'libomp140\.x86_64\.dll': >-
    PyTorch 2.4.0 for Windows needs this OpenMP runtime, which comes only with Visual Studio and may not be passed on.
    Use --torch-version 2.4.1 or later.
  'libomp\.dylib': >-
    The macOS zips before 2.4 lack it, but the wheels have it. Use --source wheel, and --update-lock if the zip is pinned.
