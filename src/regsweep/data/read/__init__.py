"""Readers: from files, folders and built-in sets to rows."""
