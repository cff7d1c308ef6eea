"""Random templates, for comparing the evaluator with Jinja itself."""
