"""Problem files, data files and commands."""
