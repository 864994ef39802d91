# The compilers that torchart fetches, by the machine that runs them. Each row is a file, its size
# and its SHA-256. A change here changes the bytes of every build that uses them.

# What conda-forge has for gxx_impl_PLATFORM=13 with sysroot_PLATFORM=2.28, as
# `micromamba create --dry-run --json` lists it.
gcc:
  name: GCC 13.4.0 with glibc 2.28
  packages:
    x86_64 linux:
      - [linux-64/_openmp_mutex-4.5-20_gnu.conda, 28948, 1dd3fffd892081df9726d7eb7e0dea6198962ba775bd88842135a4ddb4deb3c9]
      - [linux-64/binutils_impl_linux-64-2.46.1-default_hfdba357_103.conda, 3706604, 98f9ddc6dc5d56a824b7eaea5bab6ad4bb47642288fc70d6b1b4024ac39d5595]
      - [linux-64/gcc_impl_linux-64-13.4.0-h649a46b_20.conda, 70367721, 7f9dbd59dcdf76e9a937b2f926f00627265b3b80c8a40f529f0f78846929d835]
      - [linux-64/gxx_impl_linux-64-13.4.0-h5415f34_20.conda, 14001935, 688ef3ea82110a862b3b6be6175b087c698b54c542944fc8b7b92f2bffb82050]
      - [linux-64/ld_impl_linux-64-2.46.1-default_hbd61a6d_103.conda, 742109, 901649b1edbe841fd4ee7e2d491a05184ed540eb01cdae506872f344babc1d28]
      - [linux-64/libgcc-16.2.0-ha9f2e26_7.conda, 1058444, e031634c3a928f9594eba868bc46ef5230d6571a364a0c63215b06c4563bfcea]
      - [linux-64/libgomp-16.2.0-he0feb66_7.conda, 640566, 92a0bb350c7be6a4eedcb4e111c60aefd176018e6b1c009a6e025dbe9bbcd758]
      - [linux-64/libsanitizer-13.4.0-hf18ac3d_20.conda, 6486765, bd710792a12dd3e15e74a331efc385384230b6b60d50ecbd2646fbc0be254658]
      - [linux-64/libstdcxx-16.2.0-h934c35e_7.conda, 6615436, fa7018298629fc429971fffd6ecba3d27a7b02e4e890d6a93ea01ffebe8cb745]
      - [linux-64/libzlib-1.3.2-h25fd6f3_3.conda, 63713, eb8a0db0aa570124f7d2a93d7c7f596e3390df5e047818d873baad32985fc736]
      - [linux-64/zstd-1.5.7-hb78ec9c_7.conda, 601301, 47d682b9f6d6ec9eb1a6e6c3e75ea6273e899e78fb7fc59f81d39745009fbc60]
      - [noarch/kernel-headers_linux-64-4.18.0-he073ed8_9.conda, 1278712, 41557eeadf641de6aeae49486cef30d02a6912d8da98585d687894afd65b356a]
      - [noarch/libgcc-devel_linux-64-13.4.0-hd1d28cc_120.conda, 2843917, 46f98e05c26957fffbc9224e70fc16218e5bc3d432288b6baf7e89619d517030]
      - [noarch/libstdcxx-devel_linux-64-13.4.0-h6963c3b_120.conda, 18953032, c322903ff3c6330ad9a9da72b2b86503595fc072a7d90405021491168c21701c]
      - [noarch/sysroot_linux-64-2.28-h4ee821c_9.conda, 24008591, c47299fe37aebb0fcf674b3be588e67e4afb86225be4b0d452c7eb75c086b851]
      - [noarch/tzdata-2026c-h151e31d_0.conda, 118849, b928c30ddcb0e3f544c6eade8352737e6e610e263276b90232db6a578ef899d8]
    aarch64 linux:
      - [linux-aarch64/_openmp_mutex-4.5-20_gnu.conda, 28926, a2527b1d81792a0ccd2c05850960df119c2b6d8f5fdec97f2db7d25dc23b1068]
      - [linux-aarch64/binutils_impl_linux-aarch64-2.46.1-default_h5f4c503_103.conda, 4911258, 1827893f9d6aa13794196b1820b8003bfff0105774a323a61026a16cec6dc66d]
      - [linux-aarch64/gcc_impl_linux-aarch64-13.4.0-h3b7ea43_20.conda, 62168926, 46c56d49aeacd477a98cc8962ae6af383af1c2464a97eb54eabfae4a302d0809]
      - [linux-aarch64/gxx_impl_linux-aarch64-13.4.0-hde1a13e_20.conda, 12704656, 81bb5bc4fc1778f8699a4d675b45ccf81ad974fdb0bbb063e0bcf3cee9977776]
      - [linux-aarch64/ld_impl_linux-aarch64-2.46.1-default_h1979696_103.conda, 905349, 516808982ad26ebdc4a9d8f71ee86ea55d0bc95382b7bca80620e0ac220971f3]
      - [linux-aarch64/libgcc-16.2.0-h205dda4_7.conda, 627793, eae7a3449d5a3b5351c5427137c076cc3fc826645c7bfc42dc10772b783826f1]
      - [linux-aarch64/libgomp-16.2.0-h8acb6b2_7.conda, 617342, 4406fd67c5beeb99b9372f9bf07aa3e40ca141e337eceebac3ff64aa72799494]
      - [linux-aarch64/libsanitizer-13.4.0-he8df488_20.conda, 6775843, d6221501f7c6058d7eb4a95d0b18f415d0a76c8067b55d8085dc51b2eccbe799]
      - [linux-aarch64/libstdcxx-16.2.0-hef695bb_7.conda, 6236630, b241a3acfa9cdb1359112864a1241225533c92642de3000d52ae65ef5d3a9786]
      - [linux-aarch64/libzlib-1.3.2-hdc9db2a_3.conda, 70108, 76efa6cc9d7e6f5ee3bbca0939f64054af2bdfb3c3632531f8e633cf6c2ea41e]
      - [linux-aarch64/zstd-1.5.7-h9d15635_7.conda, 615477, 427fd14bcb3b8659796fecc682716617409350fb5a98e5b7b47558a10d1a2fc7]
      - [noarch/kernel-headers_linux-aarch64-4.18.0-h05a177a_9.conda, 1248134, 5d224bf4df9bac24e69de41897c53756108c5271a0e5d2d2f66fd4e2fbc1d84b]
      - [noarch/libgcc-devel_linux-aarch64-13.4.0-h7bedc8d_120.conda, 2192655, fa7e6605f2985a92d93e89e16f71ae7d75caa4965bc9f7854eaec8fd6c203b59]
      - [noarch/libstdcxx-devel_linux-aarch64-13.4.0-hfee918e_120.conda, 17017529, f4c6df2f428657e056984a98ae4212277d79af3127f085254d8a2722d075cb39]
      - [noarch/sysroot_linux-aarch64-2.28-h585391f_9.conda, 23644746, 1bd2db6b2e451247bab103e4a0128cf6c7595dd72cb26d70f7fadd9edd1d1bc3]
      - [noarch/tzdata-2026c-h151e31d_0.conda, 118849, b928c30ddcb0e3f544c6eade8352737e6e610e263276b90232db6a578ef899d8]

# For a wheel, pip's platform tag stands in place of the file.
rattler:
  requirement: py-rattler==0.30.0
  wheels:
    x86_64 linux: [manylinux2014_x86_64, 26713077, 01f325df4a174af9f7ebdc286f2c8dcda71f9719d2c3a96c8d6768aa76714a6d]
    aarch64 linux: [manylinux_2_28_aarch64, 28577695, 30b3a85d4b722cf4337834ccc6d614484de10ae95cb84e00582531f09147ed0a]

zig:
  name: zig 0.13.0
  requirement: ziglang==0.13.0.post1
  wheels:
    aarch64 macos: [macosx_12_0_arm64, 81280280, 081143c208494c35fe9c683573ecccdacf9b3af6c3d9cf9452138b4ef8ef0901]
    x86_64 macos: [macosx_12_0_x86_64, 83952793, 302c3878920e7e7a9325eeee7255f6191dfd18d1065a004a40c9040350926b4a]
    x86_64 linux: [manylinux2010_x86_64, 80938942, 5ff0f2cb0d583b4f94820909612043f62e4d1d9a8bed77ceec088a01fc2ef015]
    aarch64 linux: [manylinux2014_aarch64, 77862283, b2ab883f27e915bc34266ff6627f565b5cc7b3c566b5a91f633b4174d52119a9]
