"""What each statement does to which data, in COBOL, CICS, SQL and DL/I."""
