"""Numbers and findings about a finished study, for the terminal, the report and MLflow alike."""
