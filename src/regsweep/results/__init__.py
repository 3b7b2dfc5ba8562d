"""A study's own files, which are the one record: MLflow, the report and replay all read these."""
