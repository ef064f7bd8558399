"""Check a derivation line by line."""
