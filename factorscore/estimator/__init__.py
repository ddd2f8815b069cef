"""Our NMF solver in the style of scikit-learn."""
