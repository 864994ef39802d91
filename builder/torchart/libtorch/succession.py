"""What becomes of a package's platforms with another release of libtorch."""

from collections.abc import Iterable, Sequence

from packaging.version import Version

from torchart.core.errors import InputError
from torchart.core.triple import Triple
from torchart.core.variant import CPU, Variant
from torchart.libtorch.catalogue import load_catalogue

# A machine and a variant, however a package tags them.
Essence = tuple[Triple, Variant]


def machine_of(triple: Triple) -> Triple:
    """Return a platform with no word of CUDA."""
    return triple.with_tags(cuda=None, cuda_platform=None)


def essence(triple: Triple) -> Essence:
    return machine_of(triple), Variant.parse(triple.tags.get("cuda", "none"))


def lacking(earlier: Iterable[Triple], now: Sequence[Triple]) -> list[Triple]:
    def is_kept(machine: Triple, variant: Variant) -> bool:
        return any(new.matches(machine) and own == variant for new, own in map(essence, now))

    return [triple for triple in earlier if not is_kept(*essence(triple))]


def variants_for(machine: Triple, release: Version) -> list[Variant]:
    """Return the variants that PyTorch has built of a release for a machine."""
    catalogue = load_catalogue()
    try:
        platform = catalogue.release(release, CPU, machine).platform
    except InputError:
        return []
    return platform.variants(catalogue.series_of(release))


def is_still_built(triple: Triple, release: Version) -> bool:
    machine, variant = essence(triple)
    return variant in variants_for(machine, release)


def successors(earlier: Sequence[Triple], release: Version) -> list[Essence]:
    """Return the builds of a release that serve the users of these platforms.

    The new string ABI stands in for the old. For a CUDA that is gone, each major version gets its
    lowest minor one, which serves the most hosts.
    """
    found: list[Essence] = []
    for machine, variant in map(essence, earlier):
        if machine.string_abi and not variants_for(machine, release):
            machine = machine.with_tags(cxxstring_abi="cxx11")
        offered = variants_for(machine, release)
        if offered:
            machine = load_catalogue().release(release, CPU, machine).platform.triple
        lowest = {each.cuda[0]: each for each in reversed(offered) if each.cuda}
        taken = [variant] if variant in offered else [*offered[:1], *lowest.values()]
        found += [(machine, each) for each in taken]
    return sorted(set(found), key=lambda each: (str(each[0]), each[1].cuda or (0, 0)))
