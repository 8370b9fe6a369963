"""A figure as SVG that can share an HTML page with others."""

import re
import warnings
from xml.etree import ElementTree

import matplotlib
from markupsafe import Markup
from matplotlib.figure import Figure

from coldcache.support import style


def inline_svg(figure: Figure, name: str, description: str) -> Markup:
    """`name` keeps its ids apart from other figures'. Its text stays text, and can be searched."""
    with matplotlib.rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws them
        root = ElementTree.fromstring(style.figure_bytes(figure, "svg"))
    for metadata in root.findall("{*}metadata"):
        root.remove(metadata)
    for element in root.iter():
        element.tag = _without_namespace(element.tag)
        element.attrib = {
            _without_namespace(key): name + value if key == "id" else _renamed(value, name)
            for key, value in element.attrib.items()
        }
    root.attrib = {"viewBox": root.attrib["viewBox"], "role": "img", "aria-label": description}
    return Markup(ElementTree.tostring(root, encoding="unicode"))


def _without_namespace(name: str) -> str:
    return name.rpartition("}")[2]


def _renamed(value: str, prefix: str) -> str:
    return re.sub(r"^(#|url\(#)", rf"\g<1>{prefix}", value)
