"""Sphinx's settings for the site that ``make docs`` builds."""

import baselines_tf2
from baselines_tf2.core.hyperparameters import Rule

project, release = "baselines_tf2", baselines_tf2.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc"]
html_theme = "furo"
html_show_copyright = html_copy_source = False
myst_heading_anchors = 4

add_module_names = autodoc_inherit_docstrings = False
autodoc_default_options = {"members": True, "show-inheritance": True}
autodoc_member_order = "bysource"
autodoc_typehints = "description"
autodoc_typehints_description_target = "documented_params"
toc_object_entries_show_parents = "hide"
Rule.__repr__ = lambda rule: repr(rule.wanted)  # a hyperparameter's type then says what it may be
