"""The corpora that the report's tests score."""

import numpy as np
import pandas as pd

HOSTILE = "</script><img src=x onerror=alert(1)>{{7*7}}\"'#/%41&amp;?"
REVERSING = "\u202e"
LONG = "A-PROGRAM-WITH-A-NAME-THAT-GOES-ON-" + "AND-ON" * 20


def hostile_bank(bank):
    """With access, and with a record, a program and some paragraphs named to do harm."""
    usage, classes = (pd.read_parquet(bank / f"{name}.parquet") for name in ("usage", "classes"))
    usage = usage.astype(str)
    stores = usage["paragraph"].str.contains("WRITE|UPDATE") & usage["program"].str.endswith("UPDT")
    stores |= (usage["program"] == "LOANRPRT") & ~usage["field"].str.contains("LOAN-")
    is_record = usage["field"].str.contains(r"\.(?:ACCT|CUST|CARD|TRAN|LOAN)-")
    usage["access"] = np.where(stores & is_record, "store", "read")
    names = {"CUSTOMER": HOSTILE, "CARDVIEW": HOSTILE + REVERSING, "TRANLIST": LONG}
    return usage.replace(names, regex=True), classes.astype(str).replace(names, regex=True)


def wide_estate(programs=1100, records=60):
    """Small programs, each on one to three of many records."""
    rng = np.random.default_rng(1)
    uses, members = [], []
    for number in range(programs):
        program = f"PG{number}"  # so that PG1 is the start of many other names
        for record in {number % records, *rng.integers(0, records, number % 3)}:
            fields = [f"REC-{record}.R{record}-ITEM-{item}" for item in range(5)]
            members += [(f"{program}:{field}", f"COPY-{field}") for field in fields]
            for step in ("READ", "SHOW"):
                used = [*fields, f"WORK.{step}-FLAG-{number}"]
                uses += [(program, f"{step}-{record}", f"{program}:{field}") for field in used]
    usage = pd.DataFrame(uses, columns=["program", "paragraph", "field"])
    return usage, pd.DataFrame(members, columns=["field", "class"])
