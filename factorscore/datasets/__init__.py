"""Corpora that we make up: to show, to test and to time."""
