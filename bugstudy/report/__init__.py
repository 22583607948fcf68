"""Tables, figures and HTML from analysis results."""
