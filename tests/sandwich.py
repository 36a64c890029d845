"""Sandwich errors with the correction of Bell and McCaffrey, from their definition."""

import numpy as np
import pandas as pd


def sandwich(fit, groups=None):
    """Give the covariance of a statsmodels GLM: HC2, or CR2 with groups."""
    model, means = fit.model, np.asarray(fit.fittedvalues)
    spreads = np.sqrt(model.family.variance(means))
    design = model.exog / (model.family.link.deriv(means) * spreads)[:, None]
    residuals, bread = (model.endog - means) / spreads, np.linalg.inv(design.T @ design)
    sums = []
    labels = np.arange(len(means)) if groups is None else np.asarray(groups)
    for rows in pd.Series(labels).groupby(labels).indices.values():
        values, vectors = np.linalg.eigh(np.eye(len(rows)) - design[rows] @ bread @ design[rows].T)
        sums.append(design[rows].T @ (vectors / np.sqrt(values)) @ vectors.T @ residuals[rows])
    return bread @ np.transpose(sums) @ sums @ bread


def sandwich_errors(fit, groups=None):
    return np.sqrt(np.diag(sandwich(fit, groups)))
