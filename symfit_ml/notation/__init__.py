"""Text and LaTeX to SymPy and back, and the vocabulary of sample statistics."""
