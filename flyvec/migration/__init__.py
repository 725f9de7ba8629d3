"""Turns what earlier releases stored into what this one stores. Nothing else asks for a version.

Any layer may import `pickles`, which imports nothing of ours until an old pickle needs it.
"""
