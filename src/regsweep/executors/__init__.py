"""Where jobs run: local processes or a Ray cluster. The scheduler feeds either."""
