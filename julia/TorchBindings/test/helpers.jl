# What all tests share. `T` is the package, whichever of its names it has.
using .T

const PARTS = [
    "arrays",
    "memory",
    "syntax",
    "calls",
    "semantics",
    "views",
    "tracked",
    "differential",
    "derivatives",
    "factorizations",
    "conditioning",
]
const M = [1.0 2 3; 4 5 6]

"The message of the error that `f` throws."
function message(f)
    try
        f()
    catch failure
        return sprint(showerror, failure)
    end
    return "it did not fail"
end

# Earlier peaks can hide growth from `Sys.maxrss`.
function resident_bytes()
    Sys.islinux() || return Int(Sys.maxrss())
    return 1024 * parse(Int, match(r"VmRSS:\s*(\d+)", read("/proc/self/status", String))[1])
end

"The most that the process grows during a loop, in bytes."
function growth(step, count)
    start = resident_bytes()
    return maximum(_ -> (step(); resident_bytes() - start), 1:count)
end

"Where the comparisons with Array and with finite differences run, such as \"cpu cuda\"."
places() = String.(split(get(ENV, "TORCHART_DEVICES", "cpu meta")))

has_float64(place) = T.Arrays._has_float64(aten_empty_memory_format([1]; device = place))

"Whether an error names an element type or a kernel that the device does not have."
names_a_lack(text) = occursin(r"no Float64|float64 dtype|no kernel for|not .*implemented for", text)
