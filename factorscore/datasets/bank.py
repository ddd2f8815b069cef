"""A small bank with readable names: five shared records, a hub, and a pasted error handler."""

from itertools import product

import numpy as np
import pyarrow as pa

from factorscore.datasets.synthetic import Tables, tables_of

RECORDS = {
    "ACCOUNT": """ACCT-ID ACCT-STATUS ACCT-BALANCE ACCT-CREDIT-LIMIT ACCT-OPEN-DATE ACCT-CURRENCY
        ACCT-BRANCH ACCT-INTEREST-RATE ACCT-OVERDRAFT ACCT-LAST-STATEMENT""",
    "CUSTOMER": """CUST-ID CUST-FIRST-NAME CUST-LAST-NAME CUST-STREET CUST-CITY CUST-POSTCODE
        CUST-PHONE CUST-BIRTH-DATE CUST-CREDIT-SCORE CUST-SEGMENT CUST-EMAIL""",
    "CARD": """CARD-NUMBER CARD-HOLDER CARD-EXPIRY CARD-STATUS CARD-PIN-TRIES CARD-DAILY-LIMIT
        CARD-NETWORK CARD-ISSUED""",
    "TRANSACTION": """TRAN-ID TRAN-TYPE TRAN-AMOUNT TRAN-CURRENCY TRAN-MERCHANT TRAN-POSTED
        TRAN-CHANNEL TRAN-REFERENCE TRAN-FEE""",
    "LOAN": """LOAN-ID LOAN-PRINCIPAL LOAN-RATE LOAN-TERM LOAN-NEXT-PAYMENT LOAN-ARREARS
        LOAN-COLLATERAL LOAN-OFFICER""",
    "COMMAREA": """CA-USER-ID CA-TERMINAL CA-FROM-PROGRAM CA-TO-PROGRAM CA-RETURN-CODE
        CA-LANGUAGE""",
    "AUDIT-TRAIL": "AUDIT-TIME AUDIT-USER AUDIT-ACTION AUDIT-RESULT AUDIT-SEQUENCE",
    "ERROR-AREA": "ERR-CODE ERR-MODULE ERR-MESSAGE ERR-SEVERITY ERR-SQLCODE ERR-TIME ERR-RETRIES",
}
ENTITIES = {
    "ACCT": "ACCOUNT",
    "CUST": "CUSTOMER",
    "CARD": "CARD",
    "TRAN": "TRANSACTION",
    "LOAN": "LOAN",
}
JOBS = ("OPEN", "UPDT", "VIEW", "LIST", "CLOS", "RPRT")
CHANGING_JOBS = ("OPEN", "UPDT", "CLOS")
STEPS = ("READ", "VALIDATE", "UPDATE", "WRITE", "SHOW", "EXPORT")
SCRATCH = [
    "WS-INDEX",
    "WS-COUNT",
    "WS-TOTAL",
    "WS-FLAG",
    "WS-STATUS",
    "WS-TODAY",
    "WS-LINE",
    "WS-PAGE",
    "WS-KEY",
    "WS-TEMP",
    "WS-EOF",
    "WS-RESPONSE",
]


def bank(programs: range, seed: int) -> Tables:
    rng = np.random.default_rng(seed)
    uses = []
    members = []
    for number, (entity, job) in enumerate(product(ENTITIES, JOBS)):
        program = entity + job
        paragraphs = _paragraphs(number, ENTITIES[entity])
        for place, (paragraph, record) in enumerate(paragraphs, 1):
            for field in _draw_fields(rng, record):
                uses.append((program, f"{place}00-{paragraph}", f"{program}:{field}"))
        copybooks = {record for _, record in paragraphs} - {"ERROR-AREA"}
        for record in sorted(copybooks):
            members += [(f"{program}:{field}", field) for field in _fields_of(record)]
    return tables_of(uses, members)


def with_access(usage: pa.Table) -> pa.Table:
    """The bank's usage table, with the `access` column that its owners are found from."""
    access = [_access(**row) for row in usage.to_pylist()]
    return usage.append_column("access", pa.array(access))


def _access(program: str, paragraph: str, field: str) -> str:
    if ":WORK-AREA." in field:
        return "write"
    if paragraph.endswith("-WRITE-AUDIT"):
        return "store"
    if program.endswith(CHANGING_JOBS) and "-WRITE-" in paragraph:
        return "store"
    if program.endswith(CHANGING_JOBS) and "-UPDATE-" in paragraph:
        return "write"
    return "read"


def _fields_of(record: str) -> list[str]:
    return [f"{record}.{name}" for name in RECORDS[record].split()]


def _draw_fields(rng: np.random.Generator, record: str) -> list[str]:
    """All or most of a record, and up to two scratch fields."""
    share = 1 if rng.random() < 0.5 else 0.75
    fields = [field for field in _fields_of(record) if rng.random() < share]
    scratch = rng.choice(SCRATCH, rng.integers(0, 3), replace=False)
    return fields + [f"WORK-AREA.{name}" for name in scratch]


def _paragraphs(number: int, record: str) -> list[tuple[str, str]]:
    """A program's paragraphs, each with the record that it works on."""
    records = list(ENTITIES.values())
    paragraphs = [("RECEIVE-REQUEST", "COMMAREA")]
    for step in STEPS[: 4 + number % 3]:
        paragraphs.append((f"{step}-{record}", record))
    if number % 2:
        other = records[(records.index(record) + 1 + number % 4) % len(records)]
        paragraphs += [(f"LOOK-UP-{other}", other), (f"CHECK-{other}", other)]
    if number % 3:
        paragraphs.append(("WRITE-AUDIT", "AUDIT-TRAIL"))
    if number % 10 == 0:
        for kind in ("FILE", "SQL", "MAP", "QUEUE", "DATE", "FATAL"):
            paragraphs.append((f"{kind}-ERROR", "ERROR-AREA"))
    return [*paragraphs, ("SEND-REPLY", "COMMAREA")]
