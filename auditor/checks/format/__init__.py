"""How the same words are written or encoded. Each group of kinds has a file."""
