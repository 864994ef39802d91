from torchart.cli.output import Invocation, table


def command(
    invocation: Invocation,
) -> None:
    """Show the known releases, variants and triples.

    Example: torchart list --json
    """
    from torchart.api.housekeeping import known_releases

    catalogue = known_releases()
    releases = [
        {
            "version": str(version),
            "variants": [str(variant) for variant in series.variants],
            "cxx_standard": series.cxx_standard,
        }
        for series in catalogue.series
        for version in series.versions
    ]
    triples = [
        {
            "triple": str(platform.triple),
            "releases": str(platform.releases) or "all",
            "sources": ["zip", "wheel"] if platform.zips else ["wheel"],
            "shown": platform.shown,
        }
        for platform in catalogue.platforms
    ]
    release_rows = [
        (" ".join(map(str, s.versions)), f"C++{s.cxx_standard}", " ".join(map(str, s.variants)))
        for s in catalogue.series
    ]
    triple_rows = [
        (str(row["triple"]), str(row["releases"]), ", ".join(row["sources"]), str(row["shown"]))
        for row in triples
    ]
    default = str(catalogue.default_version)
    invocation.result(
        {"default_version": default, "releases": releases, "triples": triples},
        [
            *table([("Releases", "Standard", "Variants"), *release_rows]),
            f"The default is {default}. A newer release follows the rules of the last row.",
            "",
            *table([("Triple", "Releases", "Sources", "In torchart's tests"), *triple_rows]),
        ],
    )
