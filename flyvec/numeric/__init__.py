"""Arrays, packed bits, top-k, PCA, k-means and nearest neighbours."""
