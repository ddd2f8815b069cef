"""From a tree of COBOL source to tables of uses, classes, layouts, links and problems."""
