# A stand-in for Yggdrasil's helper of this name. It puts what it was given at the script's start.
function require_macos_sdk(version::String, sources::Vector, script::String; deployment_target::String=version)
    known = split("10.12 10.13 10.14 10.15 11.0 11.1 11.3 12.3 14.0 14.5 15.0")
    BinaryBuilder.demand(version in known, "there is a macOS $version SDK")
    return sources, "# SDK $version for $deployment_target\n" * script
end
