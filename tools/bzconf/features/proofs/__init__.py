"""What is proved, and by whom."""
