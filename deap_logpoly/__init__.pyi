from . import datasets, desirability, feature_selection, plots
from .estimators import LogisticPolynomialClassifier, PolynomialRegressor
from .evidence import cross_validate_search, validate
from .evolution import (
    cxTerms,
    genTerms,
    make_regression_toolbox,
    make_toolbox,
    mutAddProduct,
    mutAddTerm,
    mutChangeFactor,
    mutDropTerm,
    mutExponents,
    mutSwapTerm,
    mutTerms,
)
from .expression import Function
from .model import choose_model
from .pareto import (
    Archive,
    AUCFitness,
    ErrorFitness,
    NearestNeighbours,
    NicheCount,
    ROCFitness,
    ThresholdFitness,
    roc_values,
    selNichedPareto,
    selROCLexicase,
)
from .polynomial import Polynomial
from .report import html_report
from .roc import ROCCurve
from .running import DaskMap, evolve
from .search import Settings
from .studies import compare, paired_intervals, summarise
from .tasks import LogisticPolynomial, MultinomialPolynomial, RegressionPolynomial, load
from .trees import genUniformSize

__version__: str

__all__ = [
    "AUCFitness",
    "Archive",
    "DaskMap",
    "ErrorFitness",
    "Function",
    "LogisticPolynomial",
    "LogisticPolynomialClassifier",
    "MultinomialPolynomial",
    "NearestNeighbours",
    "NicheCount",
    "Polynomial",
    "PolynomialRegressor",
    "ROCCurve",
    "ROCFitness",
    "RegressionPolynomial",
    "Settings",
    "ThresholdFitness",
    "choose_model",
    "compare",
    "cross_validate_search",
    "cxTerms",
    "datasets",
    "desirability",
    "evolve",
    "feature_selection",
    "genTerms",
    "genUniformSize",
    "html_report",
    "load",
    "make_regression_toolbox",
    "make_toolbox",
    "mutAddProduct",
    "mutAddTerm",
    "mutChangeFactor",
    "mutDropTerm",
    "mutExponents",
    "mutSwapTerm",
    "mutTerms",
    "paired_intervals",
    "plots",
    "roc_values",
    "selNichedPareto",
    "selROCLexicase",
    "summarise",
    "validate",
]
