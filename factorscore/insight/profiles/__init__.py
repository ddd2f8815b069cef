"""All that a result knows of one aggregate, domain, program, paragraph or field."""
