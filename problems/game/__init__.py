"""Normal-form games."""
