"""The page that the dashboard node serves."""
