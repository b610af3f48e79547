"""From findings to faults: which causes explain the flips, and how often each flips a text."""
