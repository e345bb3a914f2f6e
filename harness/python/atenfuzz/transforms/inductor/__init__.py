"""What it takes to run Inductor quickly, and in bounded space."""
