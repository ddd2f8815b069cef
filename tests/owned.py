"""A small estate whose aggregates, owners and domains are known."""

import pandas as pd

RECORDS = ("ACCOUNT", "CARD", "LOAN")
ROUNDS = [(2, 3)]


def uses(program, paragraph, record, access):
    return [(program, paragraph, f"{record}.{record}-F{i}", access) for i in range(8)]


def owned_estate(*more_rows):
    """Four programs use each record, and the first stores it. CARD2 reads the account too."""
    rows = uses("CARD2", "CHECK", "ACCOUNT", "read")
    for record in RECORDS:
        for number in range(1, 5):
            for paragraph in ("OPEN", "LOOK", "CLOSE"):
                rows += uses(f"{record}{number}", paragraph, record, "read")
        rows += uses(f"{record}1", "SAVE", record, "store")
    for more in more_rows:
        rows += more
    return pd.DataFrame(rows, columns=["program", "paragraph", "field", "access"])
