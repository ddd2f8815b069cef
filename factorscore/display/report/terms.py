"""The words that the page explains where they appear, and again in its glossary."""

from factorscore.insight.aggregates.factors import TRUSTED
from factorscore.insight.naming import HUB_LEAST_PROGRAMS, HUB_SHARE
from factorscore.scores.registry import SCORES

TERMS = {
    "access": "The most that the code does to a field: read it, write it in memory, or store it "
    "in a file or table.",
    "aggregate": "One concept, such as the account, with all its fields in every program, and all "
    "the paragraphs that use them.",
    "alarm": "A loss or a change since the reference run that someone should look at.",
    "AUC": f"{SCORES['auc'].meaning} 1 is always, and 0.5 is chance.",
    "class": "Fields of different programs that hold the same data, and so count as one field.",
    "cohesion": "The share of the ties of a domain's programs that stay inside it, from 0 to 1.",
    "column": "A field, or a class of fields, as the matrix of uses has it.",
    "contested": "Owned by programs of two or more domains, which blocks a split.",
    "domain": "A group of aggregates with the programs that work on them: a candidate service.",
    "entry": "One paragraph's use of one field, however often it names it.",
    "factor": "A group of fields that the same paragraphs use together. Aggregates are made of "
    "factors.",
    "hub": f"A factor that {HUB_SHARE:.0%} or more of the programs use, and at least "
    f"{HUB_LEAST_PROGRAMS}, so that it says little of any one of them.",
    "k": "The number of factors that a round asks for, or the rule that chooses it.",
    "loading": "How strongly a field or a paragraph belongs, as a share of the strongest.",
    "owner": "A program that stores the aggregate. Where the usage table shows no store at all, "
    "one that writes it.",
    "paragraph": "A unit of a program's code, such as a COBOL paragraph or a C function.",
    "plumbing": "Fields that programs share in order to work, such as status codes and screen "
    "areas, and that are not the business's data.",
    "reference": "The last run that passed all its checks. Later runs are compared with it.",
    "round": "One fit of factors to the fields that enough paragraphs use. A later round fits "
    "what the earlier ones left.",
    "shared record": "A factor that two or more programs use strongly, mostly through classes. "
    "The rest, but for hubs, are local.",
    "stability": "How alike it stays when part of the code is left out, from 0 to 1.",
    "trust": "From 0 to 1: whether an aggregate stays when part of the code is left out, and "
    f"predicts uses that were hidden. Under {TRUSTED} it is doubtful. If no use was hidden, it is "
    "untested.",
}
