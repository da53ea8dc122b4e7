"""Fitting a model to a new site, and judging the result on dwells that it has not seen."""
