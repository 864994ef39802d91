# A stand-in for Yggdrasil's helper of this name.
function should_build_platform(platform)
    wanted = filter(!startswith("--"), ARGS)
    matches(text) = Base.BinaryPlatforms.platforms_match(parse(Platform, text), platform)
    return isempty(wanted) || any(matches, split(only(wanted), ","))
end
