"""Hashes and dense vectors of a graph's nodes."""

from flyvec.biograph.model import BioGraph as BioGraph
