"""Sum algebra, normalisation, closed forms, expectations, information and moments."""
