"""PMML trees and ensembles, as R, KNIME, SAS, SPSS, Spark and JPMML's exporters write them."""

from dtviz.readers.pmml.models import read_pmml

__all__ = ["read_pmml"]
