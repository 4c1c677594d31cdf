# SPDX-License-Identifier: GPL-2.0-only
#
# Sphinx settings for "make htmldocs", which sets srctree to a kernel's source
# for the sake of its kernel-doc extension.

import os
import sys

sys.path.insert(0, os.path.join(os.environ["srctree"], "Documentation", "sphinx"))

project = "Neptune DRM driver"
html_show_copyright = False
extensions = ["kerneldoc"]
primary_domain = "c"
highlight_language = "none"
c_id_attributes = ["__iomem", "__must_check", "__rcu", "__user"]

# Paths in kernel-doc directives start at the top of the checkout.
kerneldoc_srctree = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
