# compile.jl NAME...
# Compiles packages, each of which depends only on those before it, without loading them.
if VERSION >= v"1.10"
    for package in Base.identify_package.(ARGS)
        Base.isprecompiled(package) || Base.compilecache(package)
    end
end
