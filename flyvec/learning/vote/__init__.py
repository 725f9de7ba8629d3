"""The default rule: co-occurrence counts with context clusters, smoothed PMI, and PCA."""
