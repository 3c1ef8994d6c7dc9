"""Results as tables, files and pages, and jobs that can be resumed."""
