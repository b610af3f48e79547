"""Text classifiers with planted defects, for measuring what an audit finds."""
