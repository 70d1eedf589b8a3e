"""What runs did, as one HTML page and as a short film."""
