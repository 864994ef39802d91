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
