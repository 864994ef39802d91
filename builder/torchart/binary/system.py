"""The libraries that every machine has, and the symbols that they supply."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from torchart.binary.macho import SYSTEM_FOLDERS

# The C library and GCC's C++ runtime, which every Julia process has loaded already.
_OF_LINUX = (
    r"(ld-linux[\w-]*|(libc\.|ld-)musl-\w+"
    r"|lib(c|m|mvec|dl|rt|pthread|util|resolv|anl|gcc_s|stdc\+\+))\.so\.\d+|libc\.so"
)
_OF_WINDOWS = """
    (api|ext)-ms-[\\w-]+ activeds adsldpc advapi32 apphelp authz avicap32 avifil32 avrt bcrypt
    bcryptprimitives bluetoothapis cabinet cfgmgr32 clusapi combase comctl32 comdlg32 credui
    crypt32 cryptbase cryptnet cryptsp cryptui d2d1 d3d(9|10|10_1|11|12) d3d8 d3dcompiler_47
    dbgcore dbgeng dbghelp dcomp ddraw devobj dhcpcsvc dhcpcsvc6 dinput8 dnsapi dsound dwmapi
    dwrite dxcore dxgi dxva2 esent evr faultrep fltlib fwpuclnt gdi32 gdiplus glu32 hid httpapi
    icmp icu(in|uc)? imagehlp imm32 iphlpapi kernel32 kernelbase ksuser ktmw32 loadperf logoncli mf
    mfcore mfplat mfreadwrite mlang mmdevapi mpr msacm32 msasn1 mscms mscoree msctf msdmo msi
    msimg32 msvcrt msvfw32 mswsock ncrypt netapi32 netutils newdev normaliz nsi ntdll ntdsapi
    odbc32 odbccp32 ole32 oleacc oleaut32 oledlg opengl32 pdh powrprof profapi propsys psapi quartz
    qwave rasapi32 rpcrt4 rstrtmgr samcli sechost secur32 sensapi setupapi shcore shell32 shfolder
    shlwapi snmpapi srvcli sspicli sxs tbs tdh textinputframework ucrtbase uiautomationcore urlmon
    user32 userenv usp10 uxtheme version virtdisk webservices websocket wer wevtapi winbrand
    windowscodecs winhttp wininet winmm winnsi winscard winsta wintrust winusb wkscli wlanapi
    wldap32 wmvcore ws2_32 wsdapi wsock32 wtsapi32 xinput1_4 xinput9_1_0 xmllite
"""
_SYSTEM_LIBRARY = re.compile(rf"{_OF_LINUX}|({'|'.join(_OF_WINDOWS.split())})\.dll|winspool\.drv")
# zlib, which Julia brings, and Microsoft's Visual C++ Redistributable.
_LEFT_TO_HOST = re.compile(r"libz\.so\.\d+|(vcruntime|msvcp|vcomp|concrt)140\w*\.dll")
# Those of libstdc++, libgcc and zlib, and glibc's private ones.
_SYSTEM_SYMBOL = re.compile(
    r"__|_Unwind_|_ITM_|_IO_|_dl_|_r_debug|dyld_|_ZGV[a-z]|_Z(n[wa]|d[la])|_ZT[IS][PKD]*[a-z]$"
    r"|_Z(T[VISTC]|GV|GTt|Thn\d+_|Tv0_n\d+_)?N?[KV]*(S[tsabiod]|10__cxxabiv1|\d+__(gnu|cxx))"
    r"|(in|de)flate|gz[a-z]|(un)?compress(2|Bound)?$|(adler|crc)32|z(lib[A-Z]|Error)|get_crc_table"
)


def is_system_library(name: str) -> bool:
    return name.startswith(SYSTEM_FOLDERS) or _SYSTEM_LIBRARY.fullmatch(name) is not None


def is_left_to_host(name: str) -> bool:
    """Tell whether a library is left to the host.

    Most machines have it, but not all, so the manifest names it.
    """
    return _LEFT_TO_HOST.fullmatch(name) is not None


def is_system_symbol(name: str) -> bool:
    """Tell whether a process has a symbol, even for a library that does not link its owner."""
    # libm has each function for several types of number, and glibc some for 64-bit offsets.
    stem = re.sub(r"(f(16|32|64|128)x?|[fl]|64)$", "", name)
    return _SYSTEM_SYMBOL.match(name) is not None or not _of_glibc().isdisjoint((name, stem))


def c_library_of(needed: Iterable[str]) -> str | None:
    """Return glibc or musl, if the names that a library needs tell which it was built for."""
    for name in needed:
        if re.fullmatch(r"(libc\.|ld-)musl-.*|libc\.so", name):
            return "musl"
        if re.fullmatch(r"ld-linux.*|lib[cm]\.so\.6|lib(pthread|dl|rt)\.so\.\d", name):
            return "glibc"
    return None


@cache
def _of_glibc() -> frozenset[str]:
    lines = Path(__file__).with_name("glibc_symbols.txt").read_text("utf-8").splitlines()
    return frozenset(name for line in lines if not line.startswith("#") for name in line.split())
