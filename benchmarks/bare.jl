# Prints the most bytes that Julia holds with no package loaded, once it has compiled a function.
peak() = 1024 * parse(Int, match(r"VmHWM:\s*(\d+)", read("/proc/self/status", String))[1])
println(peak())
