"""Short texts by their spelling and their meaning together: hashes, and an exact similarity.

Users store these hashes, so nothing here may change what a text gives. All sums are of integers.
"""
