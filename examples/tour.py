"""Choosing k, and reading factors, from Python.

Run it as `python tour.py CORPUS`. `factorscore generate bank CORPUS` makes a corpus.
"""

import sys

import factorscore as fs

corpus = fs.read_corpus(sys.argv[1])
print(corpus.matrix)

sweep = fs.sweep(corpus, k=range(2, 14, 2))
print(sweep)

result = fs.score(corpus, [(4, sweep.recommended[0].k or 10), (1, "per-program")], overall=True)
print(result.to_frame()[["k", "factors", "auc", "stability", "uses_explained"]])
print(f"Overall AUC: {result.overall_auc:.3f}")

first = result.rounds[0]
print(first.factor_table.query("kind == 'shared record'")[["name", "strong_programs", "stability"]])
print(fs.related(result, first.top_fields["field"][0], top=5))
print(result.outliers[["program", "paragraph", "error", "missing_fields"]].head())
