# What torchart's own releases build. At the top of the checkout, it would change `torchart build`.
# After a change, write the workflow again with the command that CONTRIBUTING.md gives.
format: 1
api: torch_c_api
compression: xz

# There is no CUDA build here, as a user with a GPU would get it unasked, and none has run on one.
targets:
  - {triple: x86_64-linux-gnu-cxx11, variant: cpu, toolchain: pinned}
  - {triple: aarch64-linux-gnu-cxx11, variant: cpu}
  - {triple: aarch64-apple-darwin, variant: cpu}
  - {triple: x86_64-w64-mingw32, variant: cpu}
