"""Static `audit` and the real loader agree on small sets of libraries, damaged at random."""

import random
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from support.miniature import compile_library, misalign
from torchart.auditing.opening import open_subject
from torchart.auditing.rules import audit

ROOT = Path("art/lib/libtorch.so")


@dataclass
class Library:
    """The makings of one library, of which a damage changes some after its users were linked."""

    path: Path
    needs: list = field(default_factory=list)
    uses: list = field(default_factory=list)
    exports: dict = field(default_factory=dict)
    run_path: str = "$ORIGIN"
    tags: str = "enable"
    more: str = ""

    def compile(self):
        source = [f"int {name} = 1;" for name in self.exports]
        source += [f"extern int {name}; int* use_{name} = &{name};" for name in self.uses]
        nodes = {}
        for name, version in self.exports.items():
            nodes.setdefault(version, []).append(name)
        nodes.pop(None, None)
        script = "".join(f"{node} {{ {'; '.join(names)}; }};" for node, names in nodes.items())
        Path("versions").write_text(script or "{ global: *; };")
        flags = ["-nostdlib", "-Wl,--version-script=versions", f"-Wl,--{self.tags}-new-dtags"]
        flags += [f"-Wl,-rpath,{self.run_path}"] if self.run_path else []
        needed = [each.path for each in self.needs if each.path.exists()]
        compile_library(self.path, "\n".join([*source, self.more]), *needed, *flags)


def healthy_set(choose, stems):
    """Each library is needed by an earlier one, and may use symbols of any that it brings in."""
    libraries = [Library(ROOT)]
    for number in range(choose.randint(2, 4)):
        library = Library(
            ROOT.with_name(f"lib{stems[number]}.so{choose.choice(['', '.1', '.2jl'])}")
        )
        versions = choose.choice([[None], ["V1"], ["V1", "V2"], [None, "V1"]])
        library.exports = {f"s{number}_{k}": choose.choice(versions) for k in range(3)}
        for user in choose.sample(libraries, choose.randint(1, min(2, len(libraries)))):
            user.needs.append(library)
        libraries.append(library)
    for library in reversed(libraries):
        below = [*library.needs, *(lower for each in library.needs for lower in each.needs)]
        offered = sorted({name for each in below for name in each.exports})
        library.uses = choose.sample(offered, min(len(offered), choose.randint(1, 3)))
        library.tags = choose.choice(["enable", "disable"])
        library.compile()
    return libraries


def drop_a_symbol(choose, library, others):
    library.exports.pop(choose.choice(sorted(library.exports)))
    library.compile()


def move_a_symbol(choose, library, others):
    heir, name = choose.choice(others), choose.choice(sorted(library.exports))
    heir.exports[name] = library.exports.pop(name)
    heir.uses = [each for each in heir.uses if each != name]
    library.compile()
    heir.compile()


def change_a_version(choose, library, others):
    library.exports[choose.choice(sorted(library.exports))] = choose.choice([None, "V1", "V3"])
    library.compile()


def drop_a_need(choose, library, others):
    user = choose.choice([each for each in others if library in each.needs] or others)
    user.needs = [each for each in user.needs if each is not library]
    user.compile()


def drop_a_run_path(choose, library, others):
    user = choose.choice(others)
    user.run_path = choose.choice(["", "$ORIGIN/elsewhere", "$ORIGIN/../lib"])
    user.compile()


def add_static_tls(choose, library, others):
    size, model = choose.choice([16, 65536]), choose.choice(["initial-exec", "global-dynamic"])
    library.more = f"""__thread char room[{size}] __attribute__((tls_model("{model}")));
        char* get() {{ return room; }}"""
    library.compile()


def move_the_file(choose, library, others):
    (ROOT.parent / "elsewhere").mkdir(exist_ok=True)
    library.path.rename(ROOT.parent / "elsewhere" / library.path.name)


REBUILDS = [
    drop_a_symbol,
    move_a_symbol,
    change_a_version,
    drop_a_need,
    drop_a_run_path,
    add_static_tls,
]
# The JLL opens NVIDIA's libraries by their paths, so only a mix of releases can break a set.
NVIDIAS = ("cusolver", "cusparse", "cublas", "nvJitLink")
OF_OTHER_RELEASES = [drop_a_symbol, change_a_version]
LAST_DAMAGES = [
    move_the_file,
    lambda choose, library, others: library.path.unlink(),
    lambda choose, library, others: misalign(library.path),
    lambda choose, library, others: library.path.write_bytes(library.path.read_bytes()[:40]),
]


def verdicts(seed, is_nvidias):
    """Whether the damaged set opens, and the errors that audit finds in what that opens."""
    choose = random.Random(seed)
    libraries = healthy_set(choose, NVIDIAS if is_nvidias else [f"part{n}" for n in range(4)])
    damages = choose.choices(OF_OTHER_RELEASES if is_nvidias else REBUILDS, k=choose.randint(0, 2))
    for damage in damages + choose.sample(LAST_DAMAGES, choose.random() < 0.25 and not is_nvidias):
        library = choose.choice(libraries[1:])
        damage(choose, library, [each for each in libraries if each is not library])
    opening = f"import ctypes, os; ctypes.CDLL('{ROOT}', os.RTLD_NOW)"
    loader = subprocess.run([sys.executable, "-SIc", opening], capture_output=True, text=True)
    findings = audit(open_subject(ROOT, Path("scratch")))
    errors = [f"{each.code}: {each.cause}" for each in findings if each.severity == "error"]
    return loader.returncode == 0, errors, loader.stderr[-300:]


@pytest.mark.parametrize(
    "seeds",
    [[*range(40), 551], pytest.param(range(40, 600), marks=pytest.mark.sweep)],
    ids=["some", "many"],
)
@pytest.mark.parametrize("is_nvidias", [False, True])
def test_audit_fails_a_set_if_and_only_if_dlopen_does(seeds, is_nvidias, tmp_path, monkeypatch):
    results = {}
    for seed in seeds:
        (tmp_path / str(seed)).mkdir()
        monkeypatch.chdir(tmp_path / str(seed))
        results[seed] = verdicts(seed, is_nvidias)
    wrong = [f"{seed}: {each}" for seed, each in results.items() if each[0] == bool(each[1])]
    assert not wrong, "\n".join(wrong)
    assert 0.25 < sum(opens for opens, _, _ in results.values()) / len(seeds) < 0.8
