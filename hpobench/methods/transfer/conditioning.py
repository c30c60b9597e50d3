"""The algebra of conditioning a Gaussian."""

import numpy as np
from scipy import linalg


class Conditioned:
    """Noisy observations of a Gaussian vector, given as residuals from its mean."""

    def __init__(self, covariance: np.ndarray, noise: float, residuals: np.ndarray) -> None:
        try:
            root = np.linalg.cholesky(covariance + noise * np.eye(len(residuals)))
            self.whitener = linalg.lapack.dtrtri(root, lower=True)[0] if len(root) else root
            log_determinant = 2 * np.log(root.diagonal()).sum()
        except np.linalg.LinAlgError:
            # EFFICIENT's kernel needn't be positive semi-definite.
            eigenvalues, vectors = np.linalg.eigh(covariance)
            variances = np.maximum(eigenvalues, 0) + noise
            self.whitener, log_determinant = (vectors / np.sqrt(variances)).T, np.log(variances).sum()
        self.whitened = self.whitener @ residuals
        self.log_evidence = -(self.whitened @ self.whitened + log_determinant) / 2

    def update(self, cross: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For the columns of a covariance with the observations: how their means shift, and a matrix E
        such that their covariance falls by E'E."""
        explained = self.whitener @ cross
        return self.whitened @ explained, explained
