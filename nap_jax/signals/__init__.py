"""Signal processing: filters, features, quality checks and the night simulator."""
