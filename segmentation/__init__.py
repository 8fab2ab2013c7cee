"""Arrays in, regions out: motion difference and normalized cuts."""
