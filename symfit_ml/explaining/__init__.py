"""Steps into documents."""
