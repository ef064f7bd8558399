"""From a symbolic log-likelihood to estimators, errors and the minimum variance bound."""
