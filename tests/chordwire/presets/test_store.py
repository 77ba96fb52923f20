import io
import os
import pickle
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from chordwire import ChordwireError
from chordwire.presets import store
from support.recordings import mutants

ATOMS = np.arange(6, dtype=np.float32).reshape(2, 3)
# What the first release wrote. Every later one must open it.
FORMAT_1 = "format: 1\nkind: instrument\ntables: [atoms]\ndescription: Mine\nlow_pitch: 40\n"


class Fields(store.Document):
    low_pitch: int
    level: float = 1.0
    pitch_model: str = "pitch"


@pytest.fixture
def mine(tmp_path):
    np.savez(tmp_path / "mine.npz", atoms=ATOMS)
    (tmp_path / "mine.yaml").write_text(FORMAT_1)
    return tmp_path / "mine.yaml"


def opened(path):
    stored = store.load("instrument", path)
    return stored.document(Fields), stored.table("atoms", (None, 3))


def beside(path, text, name="other.yaml"):
    (path.parent / name).parent.mkdir(exist_ok=True)
    (path.parent / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return path.parent / name


def test_the_first_format_opens(mine):
    fields, atoms = opened(mine)
    assert (fields.low_pitch, atoms.tolist()) == (40, ATOMS.tolist())


@pytest.mark.parametrize(
    "typed",
    [
        "base: mine.yaml\nlow_pitch: 45\n",
        "\ufeff# My guitar\r\n\r\nBase: mine\r\nLow Pitch: '45'\r\n",
        "---\nbase: ./mine.npz\nlow-pitch: 45.0\n...\n",
        "base: mine\nlow_pitch: 045\n",
        "base: mine.yaml\nlow_pitch: 45\n".encode("utf-16"),
    ],
)
def test_an_override_as_people_type_it(mine, typed):
    fields, atoms = opened(beside(mine, typed))
    assert (fields.low_pitch, fields.description, atoms.tolist()) == (45, "Mine", ATOMS.tolist())


@pytest.mark.parametrize("words", ["1959", "2024-05-01"])
def test_a_description_may_be_a_year_or_a_date(mine, words):
    assert opened(beside(mine, f"base: mine\ndescription: {words}\n"))[0].description == words


def test_a_pitch_model_stays_beside_the_base_that_names_it(mine):
    model = beside(mine, "base: pitch\n", "bach.yaml")
    mine.write_text(FORMAT_1 + "pitch_model: bach.yaml\n")
    other = beside(mine, "base: ../mine.yaml\n", "gig/other.yaml")
    named = opened(other)[0].pitch_model
    assert store.locate("pitch-model", named, other.parent).samefile(model)


ALIAS_BOMB = "a0: &a0 [x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 6)}]\n" for n in range(1, 30)
)
BAD_YAML = {
    "line 2: unknown setting 'low_pich': try 'low_pitch'": "base: mine\nlow_pich: 3\n",
    "line 2: level is '0,5'": "base: mine\nlevel: 0,5\n",
    "line 2: level has no value": "base: mine\nlevel:\n",
    "line 2: level is nan": "base: mine\nlevel: .nan\n",
    "line 3: 'level' is given twice": "base: mine\nlevel: 1\nLevel: 2\n",
    "line 2: found character '.t'": "base: mine\n\tlevel: 1\n",
    "line 1: no instrument named 'pinao'": "base: pinao\n",
    "no instrument named 'mine.txt'": "base: mine.txt\n",
    "names itself as its base": "base: other.yaml\n",
    "network share": "base: '\\\\server\\share\\a.yaml'\n",
    "format 3, which is newer": "format: 3\ntables: {new: shape}\n",
    "its kind is 'style'": "format: 1\nkind: style\n",
    "keep other.npz beside it": FORMAT_1,
    "neither 'format' nor 'base'": "low_pitch: 3\n",
    "this is not a preset": "base:mine\n",
    "could not determine a constructor": "base: !!python/name:os.getcwd\n",
    "cannot be read": "base: mine\ndescription: !!bool maybe\n",
    "line 2: level is '1:30'": "base: mine\nlevel: 1:30\n",
    "line 2: .* quote any text with a colon": "base: mine\ndescription: Les Paul: neck\n",
    "line 2: level is '0xFF": "base: mine\nlevel: 0x" + "F" * 5000,
    "limit of 16 deep": "base: " + "[" * 5000,
    "limit of 20000 values": ALIAS_BOMB,
    "over the limit of 20000": "base: &self [*self]\n",
    "limit of 0.1 MB": "#" * 200_000,
    "is empty": "",
}


@pytest.mark.parametrize("words", BAD_YAML)
def test_a_bad_yaml_file_is_refused_with_the_cause(mine, words):
    beside(mine, FORMAT_1, "mine.txt")
    with pytest.raises(ChordwireError, match=words):
        opened(beside(mine, BAD_YAML[words]))


def test_a_long_chain_of_bases_is_refused(mine):
    for link in range(12):
        last = beside(mine, f"base: {f'p{link - 1}' if link else 'mine'}\n", f"p{link}.yaml")
    with pytest.raises(ChordwireError, match="limit of 8 bases"):
        opened(last)


def npy(shape, descr="<f4", data=b""):
    file = io.BytesIO()
    header = {"shape": shape, "descr": descr, "fortran_order": False}
    np.lib.format.write_array_header_1_0(file, header)
    return file.getvalue() + data


def npz(member, name="atoms.npy", compression=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", compression, compresslevel=1) as archive:
        archive.writestr(name, member)
    return file.getvalue()


GOOD = npy((2, 3), data=ATOMS.tobytes())
BAD_TABLES = {
    "cut off or damaged": lambda: npz(GOOD)[:-30],
    r"shape \(3, 2\), not \(any, 3\)": lambda: npz(npy((3, 2), data=ATOMS.tobytes())),
    "not finite": lambda: npz(npy((1, 3), "<f8", np.full(3, 1e300).tobytes())),
    "'atoms' is missing": lambda: npz(GOOD, "other.npy"),
    "plain numbers": lambda: npz(npy((1, 3), "<U1", bytes(12))),
    "needs more than it holds": lambda: npz(npy((10**6, 10**6))),
    "unpacks to over the limit": lambda: npz(npy((10_000_000,), data=bytes(40_000_000))),
    "not compressed as NumPy": lambda: npz(GOOD, compression=zipfile.ZIP_BZIP2),
}


@pytest.mark.parametrize("words", BAD_TABLES)
def test_bad_tables_are_refused_with_the_cause(mine, words):
    beside(mine, BAD_TABLES[words](), "mine.npz")
    with pytest.raises(ChordwireError, match=words):
        opened(mine)


def test_a_pickle_is_refused_and_never_runs(mine):
    class Trap:
        def __reduce__(self):
            return Path.touch, (mine.with_name("ran"),)

    beside(mine, npz(npy((1,), "|O", pickle.dumps(Trap()))), "mine.npz")
    with pytest.raises(ChordwireError, match="is a pickle"):
        opened(mine)
    assert not mine.with_name("ran").exists()


@pytest.mark.filterwarnings("ignore")  # NumPy remarks on some of the damaged headers
@pytest.mark.parametrize("part", ["yaml", "archive", "array"])
def test_a_damaged_preset_is_read_or_refused(mine, part):
    words = b"[ ] { } : - ? & * &a *a << ~ ! !!set !!binary !!int !!float !!omap ' ( ) ,".split()
    whole = {"yaml": FORMAT_1.encode() + b"base: mine\n", "archive": npz(GOOD), "array": GOOD}[part]
    count = 5 * int(os.environ.get("MUTANTS", 30))
    np.savez(mine.with_name("other.npz"), atoms=ATOMS)
    for content in mutants(whole, count, words=[*words, b"\n", b" "]):
        if part == "yaml":
            path = beside(mine, content)
        else:
            path = beside(mine, npz(content) if part == "array" else content, "mine.npz")
        with suppress(ChordwireError):
            assert np.isfinite(opened(path)[1]).all()


def test_a_saved_preset_moves_with_its_base(mine, tmp_path):
    path = tmp_path / "gig" / "quiet.yaml"
    store.save("instrument", path, {"base": mine, "level": 0.5}, {})
    moved = tmp_path.rename(tmp_path.with_name(f"{tmp_path.name}-moved"))
    fields, _ = opened(moved / "gig" / "quiet.yaml")
    assert (fields.level, fields.low_pitch) == (0.5, 40)


def test_training_on_top_of_a_preset_in_place_keeps_what_it_held(mine):
    store.save("instrument", mine, {"base": mine, "level": 0.5}, {"extra": ATOMS})
    fields, atoms = opened(mine)
    assert (fields.level, fields.low_pitch, atoms.tolist()) == (0.5, 40, ATOMS.tolist())


def test_a_save_that_fails_half_way_changes_neither_file(mine, monkeypatch):
    def fill_the_disk(*_, **__):
        raise OSError(28, "No space left on device")

    before = {path: path.read_bytes() for path in mine.parent.iterdir()}
    monkeypatch.setattr(np, "savez_compressed", fill_the_disk)
    with pytest.raises(ChordwireError, match="No space left"):
        store.save("instrument", mine, {"low_pitch": 50}, {"atoms": 2 * ATOMS})
    assert {path: path.read_bytes() for path in mine.parent.iterdir()} == before
