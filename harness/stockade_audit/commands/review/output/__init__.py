"""The output formats of a review: terminal, JSON, Markdown, HTML and SARIF."""
