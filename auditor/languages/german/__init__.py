"""German: its words, their forms, and the edits that need to know them."""
