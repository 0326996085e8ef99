"""Cross-validation, its metrics, and comparing models."""
