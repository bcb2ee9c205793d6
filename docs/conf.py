"""Sphinx's settings for `make docs`."""

import re
from pathlib import Path

from docutils import nodes
from docutils.utils.math.latex2mathml import tex2mathml

import acos

project, release = "acos", acos.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
smartquotes = False  # they would turn --option into a dash

default_role = "code"
autodoc_typehints = "none"  # the docstrings give the types, in words
autodoc_member_order = "bysource"
napoleon_use_ivar = True
napoleon_use_rtype = False

html_theme = "furo"
html_show_copyright = False
html_static_path = ["static"]
html_css_files = ["site.css"]
html_math_renderer = "mathml"  # browsers typeset it themselves, so the site needs no network


def visit_math(translator, node):
    is_block = isinstance(node, nodes.math_block)
    translator.body.append(tex2mathml(node.astext(), as_block=is_block))
    raise nodes.SkipNode


def readme_as_index(app, name, source):
    """The README is the front page, and its table of pages the navigation."""
    if name != "index":
        return
    text = Path(app.srcdir).with_name("README.md").read_text("utf-8")
    text = text.replace("](CHANGELOG.md)", "](docs/changelog.rst)")
    text = re.sub(r"\]\((?!https?:|#)", "](../", text).replace("](../docs/", "](")
    for caption, rows in re.findall(r"^\| \*\*(.*)\*\* .*\n((?:\| \[.*\n)+)", text, re.MULTILINE):
        pages = "\n".join(re.findall(r"^\| \[.*?\]\((.*?)\)", rows, re.MULTILINE))
        text += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{pages}\n```\n"
    source[0] = text


def setup(app):
    app.connect("source-read", readme_as_index)
    app.add_html_math_renderer("mathml", (visit_math, None), (visit_math, None))
