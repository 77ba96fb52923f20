"""From the bytes of a MusicXML or compressed .mxl file to a tree of bounded size."""

import io
import re
import zipfile
import zlib
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from chordwire.errors import ChordwireError

# A long song for voice and piano takes 3 MB and 70,000 elements, nested 8 deep.
MAX_XML_BYTES = 32 * 2**20
MAX_TAGS = 1_500_000
MAX_DEPTH = 32
# Beside the score, an archive may hold its pictures and one file for each part.
MAX_ARCHIVED_FILES = 1000
_DIRECTORY_ENTRY = b"PK\1\2"


def score_tree(data: bytes) -> Element:
    """Return the `score-partwise` element. Nothing outside the file is fetched."""
    text = _unpack(data) if data.startswith(b"PK") else data
    if len(text) > MAX_XML_BYTES or text.count(b"<") + text.count(b"=") > MAX_TAGS:
        raise ChordwireError(
            f"it is larger than {MAX_XML_BYTES >> 20} MB or {MAX_TAGS:,} tags and attributes"
        )
    if b"<!ENTITY" in text.replace(b"\0", b""):
        raise ChordwireError("it declares XML entities, which no score needs")
    try:
        root = ElementTree.fromstring(text.lstrip())
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise ChordwireError(f"it is not well-formed XML ({error})") from None
    level = [root]
    for _ in range(MAX_DEPTH):
        level = [child for element in level for child in element]
    if level:
        raise ChordwireError(f"its elements are nested more than {MAX_DEPTH} deep")
    if root.tag != "score-partwise":
        raise ChordwireError(f"it holds <{root.tag}>, not a partwise MusicXML score: export one")
    return root


def _unpack(data: bytes) -> bytes:
    if data.count(_DIRECTORY_ENTRY) > MAX_ARCHIVED_FILES:
        raise ChordwireError(f"its archive holds more than {MAX_ARCHIVED_FILES:,} files")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return _member(archive, _score_name(archive))
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise ChordwireError(f"its archive cannot be unpacked ({error})") from None


def _score_name(archive: zipfile.ZipFile) -> str:
    """Find the score. Some writers leave container.xml ill-formed, so it is only searched."""
    names = [
        name
        for name in archive.namelist()
        if name.lower().endswith((".xml", ".musicxml"))
        and not name.startswith(("META-INF/", "__MACOSX/"))
    ]
    if not names:
        raise ChordwireError("its archive holds no MusicXML file")
    if len(names) > 1 and "META-INF/container.xml" in archive.namelist():
        container = _member(archive, "META-INF/container.xml").decode(errors="replace")
        first = re.search(r"full-path=[\"']([^\"']*)", container)
        if first and first[1] in names:
            return first[1]
    return names[0]


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    # zipfile bounds what it unpacks for deflate only, which is also all that MusicXML allows.
    if archive.getinfo(name).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ChordwireError("its archive is not compressed with deflate")
    with archive.open(name) as member:
        return member.read(MAX_XML_BYTES + 1)
