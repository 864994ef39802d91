"""Tiny artifacts that are laid out and bound as real ones are."""

import json
import shutil
from pathlib import Path

from support.miniature import pack
from torchart.julia.binding import Destination, bind
from torchart.triples import Triple
from torchart.variants import Variant


def bind_artifact(
    context,
    variant="cpu",
    *,
    triple="x86_64-linux-gnu-cxx11",
    version="2.13.0",
    libraries=None,
    license_name="LICENSE",
    url_base=None,
    toml="Artifacts.toml",
    **described,
):
    """`libraries` maps each file, in load order, to its artifact; None leaves it to the host."""
    platform = Triple.parse(triple).with_tags(cuda=Variant.parse(variant).tag)
    libraries = libraries or {}
    shutil.rmtree("trees", ignore_errors=True)
    tarballs = {}
    for name in [*sorted(set(libraries.values()) - {None, "Torch"}), "Torch"]:
        files = {f"lib/{p.name}": p.read_bytes() for p, home in libraries.items() if home == name}
        files[f"share/licenses/{name}/{license_name}"] = b"terms"
        if name == "Torch":
            manifest = {
                **{"format": 1, "name": name, "api": "doeye_caml", "torch_version": version},
                **{"variant": variant, "triple": str(platform), "gpu_architectures": []},
                "floors": {"glibc": "2.17", "glibcxx": "3.4.19"},
                "libraries": [
                    {"name": p.name, "artifact": a, "open": True} for p, a in libraries.items()
                ],
                "artifacts": {other: tarball.tree_hash for other, tarball in tarballs.items()},
            }
            files["share/torchart/manifest.json"] = json.dumps(manifest | described).encode()
        for file, content in files.items():
            Path("trees", name, file).parent.mkdir(parents=True, exist_ok=True)
            Path("trees", name, file).write_bytes(content)
        tarballs[name] = pack(Path("trees", name), Path(f"{name}.v{version}.{platform}.tar.gz"))
    destination = Destination(Path("artifacts"), Path(toml), url_base)
    return bind(dict(reversed(tarballs.items())), platform, destination, context)
