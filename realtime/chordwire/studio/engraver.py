"""The process that engraves MusicXML, with Verovio. It would hold up the server for seconds."""

import verovio

from chordwire.errors import ChordwireError
from chordwire.studio.child import Report, serve

# A4, in tenths of a millimetre at a staff size that reads from a music stand.
_OPTIONS = {
    "pageWidth": 2100,
    "pageHeight": 2970,
    **dict.fromkeys(("pageMarginLeft", "pageMarginRight"), 140),
    **dict.fromkeys(("pageMarginTop", "pageMarginBottom"), 130),
    "spacingSystem": 10,
    "bottomMarginHeader": 8,
    "footer": "none",
    "svgViewBox": True,
    "svgFormatRaw": True,  # Indents between the parts of a chord would be spaced too.
    # Unspaced, E flat reads as B. Narrowed, a chord fits the room that Verovio leaves for Times.
    "svgCss": "g.harm text { font-family: sans-serif; font-weight: bold; letter-spacing: 28px; "
    "transform-box: fill-box; transform: scaleX(0.82); }",
}


def work(report: Report, *, musicxml: str) -> None:
    """Report each page as SVG."""
    verovio.enableLog(verovio.LOG_OFF)
    toolkit = verovio.toolkit()
    toolkit.setOptions(_OPTIONS)
    if not toolkit.loadData(musicxml):
        raise ChordwireError("this take could not be engraved. Its MusicXML can still be exported")
    for number in range(1, toolkit.getPageCount() + 1):
        report(page=toolkit.renderToSVG(number))


if __name__ == "__main__":
    serve(work, background=True)
