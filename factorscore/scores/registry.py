"""Every score."""

SCORES = dict.fromkeys(
    [
        "explained_by_earlier",
        "auc",
        "auc_anywhere",
        "fidelity",
        "coverage",
        "stability",
        "distinctness",
        "focus",
        "reach",
        "median_programs",
        "class_share",
        "auc_error",
        "auc_no_factors",
        "usage_reach",
        "programs_reached",
        "uses_admitted",
        "uses_explained",
        "variance_explained",
    ]
)
