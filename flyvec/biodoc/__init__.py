"""Hashes and dense vectors of documents."""

from flyvec.biodoc.model import BioDoc as BioDoc
