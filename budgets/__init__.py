"""The cache and the ledger, in one SQLite file, and the pacing of requests."""
