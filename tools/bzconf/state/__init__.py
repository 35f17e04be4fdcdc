"""What is kept between runs, and the all-or-nothing write."""
