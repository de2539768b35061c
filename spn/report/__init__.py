"""HTML reports and pictures of results. Nothing here decides a verdict."""
