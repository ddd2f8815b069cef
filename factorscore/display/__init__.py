"""Results as people see them: in a terminal, a notebook, a picture or a page."""
