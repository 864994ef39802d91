# Installs one entry of an Artifacts.toml into an empty depot, and multiplies two matrices with it.
using Artifacts, Libdl, Pkg, TOML
using Base.BinaryPlatforms: HostPlatform, Platform, tags

task = TOML.parsefile(only(ARGS))
toml = task["toml"]

# After loading Pkg, whose compiled code lives in the usual depots.
push!(empty!(DEPOT_PATH), mkpath(task["depot"]))

# As a JLL does it: this machine, with the tags that Julia cannot detect.
platform = HostPlatform()
wanted = tags(parse(Platform, task["triple"]))
for tag in setdiff(keys(wanted), ["os", "arch", "libc"])
    platform[tag] = wanted[tag]
end

function install(name, url)
    entries = Artifacts.load_artifacts_toml(toml)
    filter!(entry -> tags(Artifacts.unpack_platform(entry, name, toml)) == wanted, entries[name])
    entry = Artifacts.artifact_meta(name, entries, toml; platform)
    entry === nothing && error("Julia on this machine does not select $name for $(task["triple"])")
    # The tarball need not be published yet.
    entry["download"] = [merge(first(entry["download"]), Dict("url" => url))]
    return Pkg.Artifacts.ensure_artifact_installed(name, entry, toml; quiet_download=true)
end

folders = Dict(name => install(name, url) for (name, url) in task["tarballs"])
handles = map(task["libraries"]) do (artifact, name)
    path = isempty(artifact) ? name : joinpath(folders[artifact], Sys.iswindows() ? "bin" : "lib", name)
    dlopen(path, RTLD_LAZY | RTLD_DEEPBIND)
end
if !task["computes"]
    println("Julia $VERSION installed it and opened the wrapper")
    exit()
end

const wrapper = last(handles)
const Handle = Ptr{Cvoid}
const FLOAT64 = 7

check(status) = status == 0 || error(unsafe_string(unsafe_load(Ptr{Cstring}(dlsym(wrapper, :myerr)))))

# libtorch is row-major and Julia column-major.
function tensor(matrix)
    result = Ref{Handle}()
    check(ccall(dlsym(wrapper, :at_tensor_of_data), Cint,
                (Ref{Handle}, Ptr{Float64}, Ptr{Int64}, Cint, Cint, Cint),
                result, permutedims(matrix), collect(Int64, size(matrix)), 2, 8, FLOAT64))
    return result[]
end

left, right = rand(3, 4), rand(4, 2)
product = Ref{Handle}()
check(ccall(dlsym(wrapper, :atg_matmul), Cint, (Ref{Handle}, Handle, Handle), product, tensor(left), tensor(right)))
transposed = zeros(2, 3)
check(ccall(dlsym(wrapper, :at_copy_data), Cint, (Handle, Ptr{Float64}, Int64, Cint), product[], transposed, 6, 8))
transposed' ≈ left * right || error("libtorch gave $(transposed'), and Julia $(left * right)")
println("Julia $VERSION installed it and multiplied two matrices")
