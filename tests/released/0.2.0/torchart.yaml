# What `torchart build --all` builds. Any option of `torchart build` can be a key, here or in one
# target. Flags override this file. Paths count from its folder.
format: 1

torch_version: "2.13.0"

# doeye_caml for Torch.jl 0.1.2, or torch_c_api for its main branch.
api: doeye_caml

# Where the tarballs will be served from. `torchart publish` sets the URLs itself.
# url_base:

# xz makes downloads much smaller, and takes a few minutes longer. Use it for what you publish.
# compression: xz

# Keep only the code for these GPUs in CUDA builds.
# cuda_arch: "8.6;9.0"

# `torchart list` shows the triples and variants.
targets:
  - triple: "x86_64-linux-gnu"
    variant: cpu
  # - triple: "x86_64-linux-gnu"
  #   variant: cu130
